/* Putting a profile in the order of its content. The numbers of frames and stacks depend on the
 * order of the merges, so nothing is ordered by them. That makes the output the same for any order.
 *
 * Comparing stacks or statistics is slow, and many records list each. So each is ranked once, and
 * the records then sort by those numbers. */
#include "memprof/model.h"

#include "base/radix_sort.h"
#include "base/workers.h"

enum { STACKS_IN_TASK = 64, RECORDS_IN_TASK = 16 };

typedef struct sorter {
    pgo_memprof *profile;
    PGO_VEC(uint32_t) used;  /* the stacks that records list, in order */
    uint32_t *stack_ranks;   /* by number, the place in `used` */
    uint32_t *contexts;      /* the numbers of the statistics, by stack and then by content */
    uint32_t *context_ends;  /* by the rank of a stack, where its part of `contexts` ends */
    uint32_t *context_ranks; /* by number, the place in `contexts` */
} sorter;

static int compare_frames(const pgo_heap_frame *a, const pgo_heap_frame *b)
{
    if (a->function != b->function)
        return pgo_compare(a->function, b->function);
    if (a->line != b->line)
        return pgo_compare(a->line, b->line);
    if (a->column != b->column)
        return pgo_compare(a->column, b->column);
    return pgo_compare(a->is_inlined, b->is_inlined);
}

/* From the innermost frame outwards. */
static int compare_stacks(const void *left, const void *right, void *context)
{
    const pgo_memprof *profile = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const pgo_heap_stack *stacks = profile->stacks.items;
    for (; a != b; a = stacks[a].caller, b = stacks[b].caller) {
        if (a == PGO_EMPTY_STACK || b == PGO_EMPTY_STACK)
            return pgo_compare(a, b);
        if (stacks[a].frame != stacks[b].frame)
            return compare_frames(pgo_memprof_top(profile, a), pgo_memprof_top(profile, b));
    }
    return 0;
}

static int compare_contexts(const void *a, const void *b, void *context)
{
    const pgo_heap_stats *stats = context;
    return pgo_heap_compare(&stats[*(const uint32_t *)a], &stats[*(const uint32_t *)b]);
}

static int compare_records(const void *a, const void *b)
{
    return pgo_compare(((const pgo_heap_record *)a)->function,
                       ((const pgo_heap_record *)b)->function);
}

/* For now, `stack_ranks` marks the stacks in use, and `context_ranks` has each context's stack. */
static void find_uses(sorter *s)
{
    for (size_t i = 0; i < s->profile->records.count; i++) {
        const pgo_heap_record *record = &s->profile->records.items[i];
        for (size_t j = 0; j < record->sites.count; j++) {
            s->stack_ranks[record->sites.items[j].stack] = 1;
            s->context_ranks[record->sites.items[j].stats] = record->sites.items[j].stack;
        }
        for (size_t j = 0; j < record->calls.count; j++)
            s->stack_ranks[record->calls.items[j].stack] = 1;
    }
    s->stack_ranks[PGO_EMPTY_STACK] = 1; /* that of statistics which no record lists */
}

static bool rank_stacks(sorter *s, pgo_failure *err)
{
    for (uint32_t stack = 0; stack < s->profile->stacks.count; stack++)
        if (s->stack_ranks[stack] && !PGO_PUSH(&s->used, err, stack))
            return false;
    if (s->used.count > 1)
        qsort_r(s->used.items, s->used.count, sizeof(uint32_t), compare_stacks, s->profile);
    for (uint32_t rank = 0; rank < s->used.count; rank++)
        s->stack_ranks[s->used.items[rank]] = rank;
    return true;
}

/* A counting sort. */
static void group_contexts(sorter *s)
{
    const uint32_t *stack_of = s->context_ranks;
    for (size_t i = 0; i < s->profile->stats.count; i++)
        s->context_ends[s->stack_ranks[stack_of[i]] + 1]++;
    for (size_t rank = 1; rank < s->used.count; rank++)
        s->context_ends[rank] += s->context_ends[rank - 1];
    for (uint32_t i = 0; i < s->profile->stats.count; i++)
        s->contexts[s->context_ends[s->stack_ranks[stack_of[i]]]++] = i;
}

static bool rank_contexts(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    const sorter *s = context;
    pgo_heap_stats *stats = s->profile->stats.items;
    size_t last = pgo_min((task + 1) * STACKS_IN_TASK, s->used.count);
    for (size_t rank = task * STACKS_IN_TASK; rank < last; rank++) {
        uint32_t first = rank ? s->context_ends[rank - 1] : 0, end = s->context_ends[rank];
        for (uint32_t at = first; at < end; at++)
            pgo_heap_prefetch(&stats[s->contexts[at]]);
        qsort_r(s->contexts + first, end - first, sizeof(uint32_t), compare_contexts, stats);
        for (uint32_t at = first; at < end; at++)
            s->context_ranks[s->contexts[at]] = at;
    }
    return pgo_ok(err);
}

/* Sorts `count` items by their falling `keys`. */
static inline void arrange(void *items, size_t count, size_t item_size, const uint64_t *keys,
                           pgo_failure *err)
{
    if (count < 2)
        return;
    uint32_t *order = pgo_rank_falling(keys, count, err);
    char *sorted = order ? pgo_alloc(count, item_size, err) : NULL;
    if (sorted) {
        for (size_t i = 0; i < count; i++)
            memcpy(sorted + i * item_size, (char *)items + order[i] * item_size, item_size);
        memcpy(items, sorted, count * item_size);
    }
    free(sorted);
    free(order);
}

static void sort_record(const sorter *s, pgo_heap_record *record, pgo_failure *err)
{
    uint64_t *keys = PGO_NEW(uint64_t, pgo_max(record->sites.count, record->calls.count), err);
    if (!keys)
        return;
    for (size_t i = 0; i < record->sites.count; i++)
        keys[i] = UINT32_MAX - s->context_ranks[record->sites.items[i].stats];
    arrange(record->sites.items, record->sites.count, sizeof(pgo_heap_site), keys, err);
    for (size_t i = 0; i < record->calls.count; i++)
        keys[i] = UINT32_MAX - s->stack_ranks[record->calls.items[i].stack];
    arrange(record->calls.items, record->calls.count, sizeof(pgo_heap_call), keys, err);
    free(keys);
}

static bool sort_records(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    const sorter *s = context;
    size_t end = pgo_min((task + 1) * RECORDS_IN_TASK, s->profile->records.count);
    for (size_t i = task * RECORDS_IN_TASK; i < end; i++)
        sort_record(s, &s->profile->records.items[i], err);
    return pgo_ok(err);
}

static void sort_sites_and_calls(sorter *s, unsigned threads, pgo_failure *err)
{
    find_uses(s);
    if (!rank_stacks(s, err))
        return;
    s->context_ends = PGO_NEW(uint32_t, s->used.count + 1, err);
    if (!s->context_ends)
        return;
    group_contexts(s);
    pgo_parallel(threads, s->used.count / STACKS_IN_TASK + 1, rank_contexts, s, err);
    pgo_parallel(threads, s->profile->records.count / RECORDS_IN_TASK + 1, sort_records, s, err);
}

/* One call in place of `count` with the same stack. It has the callees of them all. */
static pgo_heap_call unite_calls(pgo_memprof *profile, const pgo_heap_call *calls, size_t count,
                                 pgo_failure *err)
{
    size_t first = profile->callees.count;
    for (size_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < calls[i].callee_count; j++)
            pgo_memprof_add_callee(profile, profile->callees.items[calls[i].first_callee + j], err);
    size_t callees = profile->callees.count - first;
    if (callees)
        callees = pgo_sort_unique(profile->callees.items + first, callees, sizeof(uint64_t),
                                  pgo_order_u64);
    profile->callees.count = first + callees;
    return (pgo_heap_call){calls->stack, (uint32_t)first, (uint32_t)callees};
}

static void list_calls_once(pgo_memprof *profile, pgo_heap_record *record, pgo_failure *err)
{
    pgo_heap_call *calls = record->calls.items;
    size_t count = record->calls.count;
    record->calls.count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && calls[end].stack == calls[start].stack)
            end++;
        calls[record->calls.count++] = unite_calls(profile, calls + start, end - start, err);
    }
}

bool pgo_memprof_sort(pgo_memprof *profile, unsigned threads, pgo_failure *err)
{
    sorter s = {.profile = profile,
                .stack_ranks = PGO_NEW(uint32_t, profile->stacks.count, err),
                .contexts = PGO_NEW(uint32_t, profile->stats.count, err),
                .context_ranks = PGO_NEW(uint32_t, profile->stats.count, err)};
    pgo_heap_record *records = profile->records.items;
    pgo_sort(records, profile->records.count, sizeof *records, compare_records);
    pgo_map_free(&profile->merged_calls); /* it has the old numbers of the records */
    if (s.stack_ranks && s.contexts && s.context_ranks)
        sort_sites_and_calls(&s, threads, err);
    for (size_t i = 0; i < profile->records.count; i++) {
        pgo_map_slot(&profile->record_numbers, records[i].function)->value = i + 1;
        list_calls_once(profile, &records[i], err);
    }
    pgo_data_access_sort(&profile->data);
    free(s.used.items);
    free(s.stack_ranks);
    free(s.contexts);
    free(s.context_ends);
    free(s.context_ranks);
    return pgo_ok(err);
}
