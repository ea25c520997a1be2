/* For each point, the set of runs that reach it: the result's lists, turned round.
 *
 * Most points are reached by the same runs as many others, so each distinct set exists once. A set
 * is a range of runs added to another set, which has only earlier runs. Set 0 is empty. */
#ifndef PGO_ANALYSIS_COV_RUN_SETS_H
#define PGO_ANALYSIS_COV_RUN_SETS_H

#include "coverage/result/result.h"

typedef struct pgo_run_set {
    uint32_t first, end; /* the last range of its runs, without `end` */
    uint32_t rest;       /* the set of those before */
    uint32_t extended;   /* the set that was last made by adding a run to this one; or 0 */
} pgo_run_set;

/* Start at zero. */
typedef struct pgo_run_sets {
    PGO_VEC(pgo_run_set) list;
    uint32_t *of_point;
} pgo_run_sets;

/* Takes time in proportion to what the runs reach. Free the sets whatever this returns. */
bool pgo_find_run_sets(pgo_run_sets *sets, const pgo_cov_result *result, pgo_failure *err);
void pgo_run_sets_free(pgo_run_sets *sets);

#endif
