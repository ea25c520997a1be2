/* What a change stopped covering.
 *
 * The baseline is the lcov report of the state before it, which is small and needs no old program.
 * The diff says where each of its lines has gone. A line is *lost* if the baseline covered it, the
 * change left it as it was, and it has code that no run reaches now. That includes code which is in
 * no program any more, as happens to a library's object file when its only test is deleted. */
#ifndef PGO_ANALYSIS_COV_BASELINE_H
#define PGO_ANALYSIS_COV_BASELINE_H

#include "coverage/result/request.h"
#include "coverage/result/result.h"

/* Sets what the result says of a baseline. `request` is the one that made it, whose remappings and
 * patterns apply to the baseline too. Messages name the file. */
bool pgo_cov_compare_baseline(pgo_cov_result *result, const char *path,
                              const pgo_cov_request *request, pgo_failure *err);

#endif
