/* The problems of single functions that a merge warns of. They are kept until all are known, since
 * the order in which they are found depends on the threads. */
#ifndef PGO_MERGE_INSTR_FINDINGS_H
#define PGO_MERGE_INSTR_FINDINGS_H

#include "profile/input.h"
#include "profile/names.h"

typedef enum pgo_problem {
    PGO_COUNTERS_DIFFER,
    PGO_PSEUDO_DIFFERS,
    PGO_BITMAPS_DIFFER,
    PGO_SITES_DIFFER,
    PGO_SUM_OVERFLOWS,
    PGO_SIZE_REPEATS,
    PGO_PROBLEMS
} pgo_problem;

typedef struct pgo_merge_finding {
    const pgo_name *name;
    uint64_t hash;
    pgo_problem problem;
    uint32_t input, size;           /* of the record that lost, or that has the problem */
    uint32_t kept_input, kept_size; /* of the one that won */
} pgo_merge_finding;

/* Sorts the findings, and warns of the first hundred of each problem. */
void pgo_warn_of_findings(pgo_merge_finding *findings, size_t count, const pgo_input *inputs,
                          const pgo_observer *observer);

#endif
