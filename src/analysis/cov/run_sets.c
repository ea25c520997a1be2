/* Partition refinement. All points start in the empty set, and each run in turn moves the points
 * that it reaches from their set to that set plus itself. Points that shared a set and are both
 * reached move to the same new one, so two points share a set just if the same runs reach them. */
#include "analysis/cov/run_sets.h"

/* Returns 0 on failure. */
static uint32_t with_run(pgo_run_sets *sets, uint32_t id, uint32_t run, pgo_failure *err)
{
    pgo_run_set *set = &sets->list.items[id];
    if (sets->list.items[set->extended].end == run + 1)
        return set->extended;
    if (sets->list.count == UINT32_MAX) {
        pgo_failure_set(err, PGO_UNSUPPORTED,
                        "the sets of runs pass the limit of 2^32; merge the profiles first");
        return 0;
    }
    pgo_run_set larger = {run, run + 1, id};
    if (set->end == run)
        larger = (pgo_run_set){set->first, run + 1, set->rest};
    uint32_t new_id = set->extended = (uint32_t)sets->list.count;
    return PGO_PUSH(&sets->list, err, larger) ? new_id : 0;
}

bool pgo_find_run_sets(pgo_run_sets *sets, const pgo_cov_result *result, pgo_failure *err)
{
    sets->of_point = PGO_NEW(uint32_t, result->point_count, err);
    if (!sets->of_point || !PGO_PUSH(&sets->list, err, (pgo_run_set){0}))
        return false;
    for (uint32_t r = 0; r < result->run_count; r++) {
        const pgo_result_run *run = &result->runs[r];
        for (size_t i = 0; i < run->point_count; i++) {
            uint32_t *id = &sets->of_point[run->points[i]];
            *id = with_run(sets, *id, r, err);
            if (*id == 0)
                return false;
        }
    }
    return true;
}

void pgo_run_sets_free(pgo_run_sets *sets)
{
    free(sets->list.items);
    free(sets->of_point);
}
