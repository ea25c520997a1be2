/* Runs as the lines and branches that they reach. A counter is no fair measure of those: most of
 * their counts are differences of counters, and a line has many counters in a template. */
#include "analysis/minimize/minimize.h"

#include "coverage/result/load.h"

static bool *find_counted_points(const pgo_cov_result *result, bool with_branches, pgo_failure *err)
{
    bool *counts = PGO_NEW(bool, result->point_count, err);
    for (size_t f = 0; counts && f < result->file_count; f++) {
        const pgo_result_items *items = &result->files[f].listed;
        for (size_t i = 0; i < items->line_count; i++)
            counts[items->lines[i].point] = true;
        for (size_t i = 0; with_branches && i < 2 * items->branch_count; i++)
            counts[items->branches[i / 2].point + i % 2] = true;
    }
    return counts;
}

/* The inputs have room, so they do not move. */
static void add_run(pgo_runs *runs, const pgo_result_run *source, const bool *counts,
                    pgo_failure *err)
{
    pgo_input *input = &runs->inputs.list.items[runs->inputs.list.count++];
    *input = (pgo_input){pgo_format(err, "%s", source->path.data), source->weight,
                         .status = PGO_INPUT_MERGED};
    pgo_run *run = &runs->items[runs->count++];
    run->input = input;
    for (size_t i = 0; i < source->point_count; i++)
        if (counts[source->points[i]])
            (void)PGO_PUSH(&run->reached, err, (pgo_reach){source->points[i], 1});
}

bool pgo_runs_read_source(pgo_runs *runs, pgo_cov_request request, bool with_branches,
                          pgo_failure *err)
{
    pgo_cov_result result;
    request.needs_runs = true;
    runs->source_unit = with_branches ? "lines and branches" : "lines";
    if (pgo_cov_load(&result, &request, err) &&
        PGO_RESERVE(&runs->inputs.list, result.run_count, err)) {
        bool *counts = find_counted_points(&result, with_branches, err);
        runs->items = PGO_NEW(pgo_run, result.run_count, err);
        for (size_t i = 0; i < result.run_count && pgo_ok(err); i++)
            add_run(runs, &result.runs[i], counts, err);
        free(counts);
    }
    pgo_cov_result_free(&result);
    return pgo_ok(err) && pgo_runs_number_counters(runs, err);
}
