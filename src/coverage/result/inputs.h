/* Telling programs from profiles, by their content.
 *
 * What was named must be one or the other. A directory may be a whole build tree, so of its files
 * only the profiles and the linked programs with a coverage mapping are taken. */
#ifndef PGO_COVERAGE_RESULT_INPUTS_H
#define PGO_COVERAGE_RESULT_INPUTS_H

#include "coverage/result/request.h"

/* Start at zero. */
typedef struct pgo_cov_inputs {
    PGO_VEC(const char *) programs;
    PGO_VEC(const char *) correlated; /* those whose raw profiles lack records */
    PGO_VEC(pgo_input_spec) profiles;
    pgo_inputs all; /* what the others borrow from */
} pgo_cov_inputs;

/* Either sort may be missing. Free the result whatever this returns. */
bool pgo_cov_sort_inputs(pgo_cov_inputs *inputs, const pgo_cov_request *request, pgo_failure *err);
void pgo_cov_inputs_free(pgo_cov_inputs *inputs);

#endif
