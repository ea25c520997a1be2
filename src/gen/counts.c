#include "gen/counts.h"

#include "base/number.h"
#include "base/run_both.h"
#include "binary/sorted.h"

void pgo_counts_free(pgo_counts *counts)
{
    pgo_count_table_free(&counts->ranges);
    pgo_count_table_free(&counts->branches);
    pgo_count_table_free(&counts->accesses);
    pgo_count_table_free(&counts->contexts);
    pgo_count_table_free(&counts->lost_ranges);
    pgo_count_table_free(&counts->bad_returns);
}

void pgo_counts_note_range(pgo_counts *counts, pgo_gen_account *account, pgo_outcome outcome,
                           uint64_t first, uint64_t last, uint64_t count, pgo_failure *err)
{
    if (outcome == PGO_OUTCOME_OTHER_BINARY)
        return;
    account->ranges[outcome] = pgo_add_saturating(account->ranges[outcome], count);
    if (outcome != PGO_OUTCOME_USED && counts->keeps_lost_ranges)
        pgo_count_table_add(&counts->lost_ranges, outcome, first, last, count, err);
}

static bool sort_ranges(void *counts, pgo_failure *err)
{
    return pgo_count_table_sort(&((pgo_counts *)counts)->ranges, err);
}

static bool sort_branches(void *counts, pgo_failure *err)
{
    return pgo_count_table_sort(&((pgo_counts *)counts)->branches, err);
}

bool pgo_counts_sort(pgo_counts *counts, unsigned threads, pgo_failure *err)
{
    return pgo_run_both(threads, sort_ranges, sort_branches, counts, err);
}

static uint32_t owner_at(const pgo_count_table *table, size_t at)
{
    return at < table->entries.count ? table->entries.items[at].owner : UINT32_MAX;
}

static pgo_count_slice take_owned(const pgo_count_table *table, size_t *at, uint32_t owner)
{
    size_t first = *at;
    while (owner_at(table, *at) == owner)
        ++*at;
    return (pgo_count_slice){first < *at ? table->entries.items + first : NULL, *at - first};
}

bool pgo_counts_next(const pgo_counts *counts, pgo_context_counts *context)
{
    context->owner = (uint32_t)pgo_min(owner_at(&counts->ranges, context->ranges_seen),
                                       owner_at(&counts->branches, context->branches_seen));
    if (context->owner == UINT32_MAX)
        return false;
    context->ranges = take_owned(&counts->ranges, &context->ranges_seen, context->owner);
    context->branches = take_owned(&counts->branches, &context->branches_seen, context->owner);
    return true;
}

bool pgo_counts_stack(const pgo_counts *counts, uint32_t stack, pgo_path *path, pgo_failure *err)
{
    size_t depth = 0;
    for (uint32_t at = stack; at; at = pgo_count_table_at(&counts->contexts, at)->owner)
        depth++;
    if (!PGO_RESERVE(path, depth, err))
        return false;
    path->count = depth;
    for (uint32_t at = stack; depth; at = pgo_count_table_at(&counts->contexts, at)->owner)
        path->items[--depth] = pgo_count_table_at(&counts->contexts, at)->a;
    return true;
}

uint32_t pgo_counts_add_stack(pgo_counts *counts, const pgo_path *path, pgo_failure *err)
{
    uint32_t stack = 0;
    for (size_t i = 0; i < path->count; i++)
        stack = pgo_count_table_add_path(&counts->contexts, stack, path->items[i], 0, err);
    return stack;
}

/* Where a range begins, or the address after its end. */
struct pgo_span_edge {
    uint64_t address, count;
    bool opens;
};

bool pgo_spans_add(pgo_spans *spans, uint64_t first, uint64_t last, uint64_t count,
                   pgo_failure *err)
{
    if (first > last)
        return true;
    uint64_t end = pgo_add_saturating(last, 1);
    return PGO_PUSH(&spans->edges, err, (struct pgo_span_edge){first, count, true}) &&
           PGO_PUSH(&spans->edges, err, (struct pgo_span_edge){end, count, false});
}

/* A sweep over the ends of the ranges, by address, with the sum of those that are open. */
bool pgo_spans_sum(pgo_spans *spans, pgo_count_slice ranges, pgo_failure *err)
{
    for (size_t i = 0; i < ranges.count; i++)
        pgo_spans_add(spans, ranges.items[i].a, ranges.items[i].b, ranges.items[i].count, err);
    struct pgo_span_edge *edges = spans->edges.items;
    size_t count = spans->edges.count;
    spans->edges.count = spans->disjoint.count = 0;
    pgo_sort_by_address(edges, count, sizeof *edges, err);

    int64_t open = 0;
    uint64_t sum = 0, carries = 0; /* exact, so that it comes down again from above 2^64 */
    for (size_t i = 0; i + 1 < count && pgo_ok(err); i++) {
        open += edges[i].opens ? 1 : -1;
        if (edges[i].opens)
            carries += __builtin_add_overflow(sum, edges[i].count, &sum);
        else
            carries -= __builtin_sub_overflow(sum, edges[i].count, &sum);
        pgo_count_span span = {edges[i].address, edges[i + 1].address - 1,
                               carries ? UINT64_MAX : sum};
        if (open && edges[i].address < edges[i + 1].address &&
            !PGO_PUSH(&spans->disjoint, err, span))
            return false;
    }
    return pgo_ok(err);
}

uint64_t pgo_spans_count_at(const pgo_spans *spans, uint64_t address)
{
    size_t end = PGO_COUNT_THROUGH(&spans->disjoint, address);
    if (end == 0 || address > spans->disjoint.items[end - 1].last)
        return 0;
    return spans->disjoint.items[end - 1].count;
}

void pgo_spans_free(pgo_spans *spans)
{
    free(spans->disjoint.items);
    free(spans->edges.items);
}
