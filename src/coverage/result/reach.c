#include "coverage/result/reach.h"

typedef struct reach_worker {
    _Alignas(64) PGO_VEC(uint64_t) values;
    uint64_t *reached; /* a bit for each point */
    pgo_arena arena;
} reach_worker;

typedef struct reach_finder {
    const pgo_cov_reach_request *request;
    pgo_cov_result *result;
    size_t word_count;  /* of a set of points */
    uint64_t *included; /* the points that no marker took out */
    size_t *link_ends;  /* for each mapping */
    pgo_cov_link *links;
    reach_worker workers[PGO_MAX_WORKERS];
} reach_finder;

static void add_point(uint64_t *set, pgo_result_point point)
{
    set[point / 64] |= UINT64_C(1) << point % 64;
}

static void find_included_points(reach_finder *f)
{
    for (size_t i = 0; i < f->result->file_count; i++) {
        const pgo_result_items *items = &f->result->files[i].whole;
        for (size_t l = 0; l < items->line_count; l++)
            add_point(f->included, items->lines[l].point);
        for (size_t b = 0; b < 2 * items->branch_count; b++)
            add_point(f->included, items->branches[b / 2].point + b % 2);
    }
}

/* A counting sort. */
static bool sort_links(reach_finder *f, pgo_failure *err)
{
    const pgo_cov_links *lists = f->request->links, *end = lists + f->request->list_count;
    for (const pgo_cov_links *list = lists; list < end; list++)
        for (size_t i = 0; i < list->count; i++)
            f->link_ends[list->items[i].mapping]++;
    size_t total = 0;
    for (size_t m = 0; m < f->request->programs->stored_mappings.count; m++) {
        size_t count = f->link_ends[m];
        f->link_ends[m] = total;
        total += count;
    }
    f->links = PGO_NEW(pgo_cov_link, total, err);
    for (const pgo_cov_links *list = lists; f->links && list < end; list++)
        for (size_t i = 0; i < list->count; i++)
            f->links[f->link_ends[list->items[i].mapping]++] = list->items[i];
    return pgo_ok(err);
}

/* Returns `counts` after the function's. */
static pgo_cursor follow_function(const reach_finder *f, reach_worker *w, uint32_t function,
                                  pgo_cursor counts, size_t count)
{
    const pgo_cov_programs *programs = f->request->programs;
    uint32_t index = programs->functions.items[function].mapping;
    const pgo_cov_mapping *mapping = &programs->mappings[index];
    if (!PGO_RESERVE(&w->values, pgo_cov_value_count(mapping), counts.err))
        return counts;
    uint64_t *values =
        memset(w->values.items, 0, (1 + (size_t)mapping->counter_count) * sizeof *values);
    while (count--) {
        uint64_t counter = pgo_read_uleb(&counts, "counter"),
                 value = pgo_read_uleb(&counts, "count");
        if (counter < mapping->counter_count)
            values[1 + counter] = value;
    }
    pgo_cov_apply_expressions(mapping, values);
    for (size_t i = index ? f->link_ends[index - 1] : 0; i < f->link_ends[index]; i++) {
        uint64_t value = values[f->links[i].value];
        if (value && !pgo_cov_is_negative(value))
            add_point(w->reached, f->links[i].point);
    }
    return counts;
}

static void follow_run(const reach_finder *f, reach_worker *w, const pgo_cov_packed_run *run,
                       pgo_failure *err)
{
    pgo_cursor in = pgo_cursor_over(run->counts.data, run->counts.size, err);
    while (pgo_cursor_more(&in)) {
        const pgo_cov_sum *sum = &run->thread->sums.items[pgo_read_uleb(&in, "sum")];
        size_t count = pgo_read_uleb(&in, "size");
        const pgo_cursor counts = in;
        for (size_t i = 0; i < sum->function_count; i++)
            in = follow_function(f, w, sum->functions[i], counts, count);
        for (size_t i = 0; sum->function_count == 0 && i < 2 * count; i++)
            pgo_read_uleb(&in, "count");
    }
}

/* Leaves the worker's set empty. */
static void take_points(const reach_finder *f, reach_worker *w, pgo_result_run *run,
                        pgo_failure *err)
{
    size_t count = 0;
    for (size_t i = 0; i < f->word_count; i++) {
        w->reached[i] &= f->included[i];
        if (w->reached[i])
            count += (size_t)__builtin_popcountll(w->reached[i]);
    }
    run->points = PGO_ARENA_NEW(&w->arena, pgo_result_point, count, err);
    for (size_t i = 0; run->points && i < f->word_count; i++)
        for (uint64_t *word = &w->reached[i]; *word; *word &= *word - 1)
            run->points[run->point_count++] = (pgo_result_point)(64 * i) + __builtin_ctzll(*word);
}

static bool find_for_run(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    reach_finder *f = context;
    reach_worker *w = &f->workers[worker];
    const pgo_cov_packed_run *packed = &f->request->profiles->runs[index];
    if (!packed->thread)
        return true;
    if (!w->reached && !(w->reached = PGO_NEW(uint64_t, f->word_count, err)))
        return false;
    pgo_result_run *run = &f->result->runs[index];
    run->path =
        pgo_arena_copy(&w->arena, pgo_str_of(f->request->inputs->profiles.items[index].path), err);
    run->weight = f->request->inputs->profiles.items[index].weight;
    follow_run(f, w, packed, err);
    take_points(f, w, run, err);
    return pgo_ok(err);
}

bool pgo_cov_find_reach(pgo_cov_result *result, const pgo_cov_reach_request *request,
                        pgo_failure *err)
{
    size_t count = request->inputs->profiles.count;
    reach_finder f = {request, result, (result->point_count + 63) / 64};
    f.included = PGO_NEW(uint64_t, f.word_count, err);
    f.link_ends = PGO_NEW(size_t, request->programs->stored_mappings.count, err);
    result->runs = PGO_ARENA_NEW(&result->arena, pgo_result_run, count, err);
    if (pgo_ok(err) && sort_links(&f, err)) {
        find_included_points(&f);
        pgo_parallel(request->threads, count, find_for_run, &f, err);
    }
    for (size_t i = 0; i < count && pgo_ok(err); i++)
        if (result->runs[i].path.size)
            result->runs[result->run_count++] = result->runs[i];
    pgo_sort(result->runs, result->run_count, sizeof *result->runs, pgo_order_str);
    for (reach_worker *w = f.workers; w < f.workers + PGO_MAX_WORKERS; w++) {
        free(w->values.items);
        free(w->reached);
        pgo_arena_adopt(&result->arena, &w->arena);
    }
    free(f.included);
    free(f.link_ends);
    free(f.links);
    return pgo_ok(err);
}
