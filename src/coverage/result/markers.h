/* The words with which lcov and gcovr let a source take lines out of its coverage.
 *
 *     LCOV_EXCL_LINE                         this line
 *     LCOV_EXCL_START ... LCOV_EXCL_STOP     from the first line up to, but without, the second
 *
 * With BR_ before LINE, START and STOP, only the branches and decisions go. GCOVR_ and GCOV_ may
 * stand for LCOV_. */
#ifndef PGO_COVERAGE_RESULT_MARKERS_H
#define PGO_COVERAGE_RESULT_MARKERS_H

#include "coverage/line_ranges.h"
#include "coverage/show/source.h"

/* Start at zero. */
typedef struct pgo_cov_markers {
    pgo_line_ranges all, branches; /* the lines that lose those */

    /* The line of a START that has no STOP, and so excludes nothing; or 0. */
    uint32_t unclosed;
} pgo_cov_markers;

static inline bool pgo_cov_excludes_branches(const pgo_cov_markers *markers, uint32_t line)
{
    return pgo_line_ranges_have(&markers->all, line) ||
           pgo_line_ranges_have(&markers->branches, line);
}

bool pgo_cov_find_markers(pgo_cov_markers *markers, const pgo_cov_source *source, pgo_failure *err);
void pgo_cov_markers_free(pgo_cov_markers *markers);

#endif
