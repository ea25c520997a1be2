/* The source lines of an instrumented profile's functions, from a program's coverage mapping.
 *
 * A function of the rollup gets the mapping that has the name and hash of one of its records. Its
 * lines are counted only when they are asked for. */
#ifndef PGO_REPORT_MAPPINGS_H
#define PGO_REPORT_MAPPINGS_H

#include "analysis/rollup.h"
#include "coverage/programs.h"

/* All zero has none. */
typedef struct pgo_mappings {
    const pgo_rollup *rollup;
    pgo_cov_programs programs;
    struct pgo_mapped_function *functions; /* one for each of the rollup's */
} pgo_mappings;

/* It is no failure if the program has no mapping; `functions` then stays NULL. */
bool pgo_mappings_read(pgo_mappings *mappings, const pgo_rollup *rollup, const char *program,
                       unsigned threads, pgo_failure *err);
void pgo_mappings_free(pgo_mappings *mappings);

/* NULL if the function has none. */
const pgo_cov_mapping *pgo_mapping_of(const pgo_mappings *mappings, uint32_t function);

typedef struct pgo_counted_line {
    uint32_t number;
    uint64_t count[PGO_SIDES]; /* 0 on a side that has no record with the mapping's hash */
} pgo_counted_line;

typedef PGO_VEC(pgo_counted_line) pgo_counted_lines;

/* Replaces `lines` with those of the function's body that have code, in order. */
bool pgo_count_mapped_lines(pgo_counted_lines *lines, const pgo_mappings *mappings,
                            uint32_t function, pgo_failure *err);

#endif
