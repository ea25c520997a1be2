/* Narrowing what is listed: to the lines that a diff adds, or to those that were named. */
#ifndef PGO_COVERAGE_RESULT_SELECT_H
#define PGO_COVERAGE_RESULT_SELECT_H

#include "coverage/result/markers.h"
#include "coverage/result/project.h"
#include "coverage/result/result.h"

/* Takes out of `items`, in place, what the markers exclude. A function goes with its first line. */
void pgo_cov_apply_markers(pgo_result_items *items, const pgo_cov_markers *markers);

/* Sets all that the result says of the selection, and the totals. Its files are complete, its diff
 * is read, and `excluded` has the names of the mapped files that are not among them, sorted. */
bool pgo_cov_select(pgo_cov_result *result, pgo_project *project, const pgo_strs *excluded,
                    pgo_failure *err);

#endif
