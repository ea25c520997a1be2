/* How alike two instrumented profiles are. Each count is taken as a share of its profile's total,
 * and the overlap is the sum, over all counters, of the smaller of the two shares. */
#ifndef PGO_ANALYSIS_OVERLAP_INSTR_H
#define PGO_ANALYSIS_OVERLAP_INSTR_H

#include "analysis/load.h"

typedef struct pgo_instr_overlap_options {
    bool context_sensitive; /* take the totals from those records */

    /* Functions to tell of singly: those whose names contain `function`, unless that is NULL or
     * empty, and those with a test count of at least `value_cutoff`. */
    const char *function;
    uint64_t value_cutoff;
    bool as_json;
    pgo_load_options load;
} pgo_instr_overlap_options;

/* Writes the comparison as llvm-profdata does, or as JSON. Failures go to out->err. */
bool pgo_instr_overlap(pgo_encoded_profile *base, pgo_encoded_profile *test,
                       const pgo_instr_overlap_options *options, pgo_buffer *out);

#endif
