/* Failures in reading coverage data. The headings are LLVM's, which scripts look for. */
#ifndef PGO_COVERAGE_MAPPING_MALFORMED_H
#define PGO_COVERAGE_MAPPING_MALFORMED_H

#include "base/failure.h"

#define PGO_COV_MALFORMED "malformed coverage data"
#define PGO_COV_TRUNCATED "truncated coverage data"
#define PGO_COV_UNSUPPORTED "unsupported coverage format version"
#define PGO_COV_NO_DATA "no coverage data found"

#define pgo_cov_malformed(err, ...) pgo_fail_as(err, PGO_MALFORMED, PGO_COV_MALFORMED, __VA_ARGS__)

/* Completes a failure that damaged data caused. Returns whether there is no failure. */
static inline bool pgo_cov_explain_damage(pgo_failure *err)
{
    if (err->status != PGO_TRUNCATED && err->status != PGO_MALFORMED)
        return pgo_ok(err);
    err->heading = err->status == PGO_TRUNCATED ? PGO_COV_TRUNCATED : PGO_COV_MALFORMED;
    pgo_failure_advise(err, "the file is damaged, so build it again");
    return false;
}

#endif
