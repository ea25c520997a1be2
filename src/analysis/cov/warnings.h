/* What a user should know of a result, whatever its format. */
#ifndef PGO_ANALYSIS_COV_WARNINGS_H
#define PGO_ANALYSIS_COV_WARNINGS_H

#include "coverage/result/result.h"

/* Of functions whose counts are in doubt, of sources that are missing or have changed, and of
 * changed files that no program maps. */
bool pgo_warn_of_result(const pgo_cov_result *result, const pgo_observer *observer,
                        pgo_failure *err);

#endif
