/* From programs and profiles to the result, in one step and with no file between.
 *
 *     inputs -+- profiles: counts by origin -------+- attribution -- measure -- select -- reach
 *             +- programs, under the project's names
 *
 * The result does not depend on the number of threads, nor on the order of the inputs. */
#ifndef PGO_COVERAGE_RESULT_LOAD_H
#define PGO_COVERAGE_RESULT_LOAD_H

#include "coverage/result/request.h"
#include "coverage/result/result.h"

/* Fails if there is no program, no profile, no count for any function, or no file left to report
 * on. Free the result whatever this returns. */
bool pgo_cov_load(pgo_cov_result *result, const pgo_cov_request *request, pgo_failure *err);

#endif
