/* Merging lists each input's contexts side by side instead of adding them up: Clang classes a
 * context from averages, and one run that keeps it hot must not be averaged away. */
#include "memprof/model.h"

/* The number that each stack of `from` has in `into`. A caller's number is less than its callee's,
 * so in one rising pass each caller is there when it is needed. */
static uint32_t *copy_stacks(pgo_memprof *into, const pgo_memprof *from, pgo_failure *err)
{
    uint32_t *frames = PGO_NEW(uint32_t, from->frames.count, err);
    if (!frames)
        return NULL;
    uint32_t *stacks = PGO_NEW(uint32_t, from->stacks.count, err);
    if (!stacks) {
        free(frames);
        return NULL;
    }
    for (size_t i = 0; i < from->frames.count; i++)
        frames[i] = pgo_memprof_add_frame(into, from->frames.items[i], err);
    for (size_t i = 1; i < from->stacks.count; i++) {
        pgo_heap_stack stack = from->stacks.items[i];
        stacks[i] = pgo_memprof_add_stack(into, frames[stack.frame], stacks[stack.caller], err);
    }
    free(frames);
    return stacks;
}

static void copy_records(pgo_memprof *into, const pgo_memprof *from, const uint32_t *stacks,
                         pgo_failure *err)
{
    uint32_t first_stats = (uint32_t)into->stats.count,
             first_callee = (uint32_t)into->callees.count;
    for (size_t i = 0; i < from->stats.count; i++)
        pgo_memprof_add_stats(into, &from->stats.items[i], err);
    for (size_t i = 0; i < from->callees.count; i++)
        pgo_memprof_add_callee(into, from->callees.items[i], err);
    for (size_t i = 0; i < from->records.count; i++) {
        const pgo_heap_record *source = &from->records.items[i];
        pgo_heap_record *record = pgo_memprof_record(into, source->function, err);
        if (!record)
            return;
        for (size_t j = 0; j < source->sites.count; j++) {
            pgo_heap_site site = source->sites.items[j];
            (void)PGO_PUSH(&record->sites, err,
                           (pgo_heap_site){stacks[site.stack], first_stats + site.stats});
        }
        for (size_t j = 0; j < source->calls.count; j++) {
            pgo_heap_call call = source->calls.items[j];
            call.stack = stacks[call.stack];
            call.first_callee += first_callee;
            (void)PGO_PUSH(&record->calls, err, call);
        }
    }
}

bool pgo_memprof_merge(pgo_memprof **into, pgo_memprof *from, pgo_failure *err)
{
    pgo_memprof *sum = *into;
    if (!sum || !from) {
        *into = sum ? sum : from;
        return true;
    }
    uint32_t *stacks = copy_stacks(sum, from, err);
    if (stacks)
        copy_records(sum, from, stacks, err);
    pgo_data_access_merge(&sum->data, &from->data, err);
    sum->schema |= from->schema;
    sum->section_version = (unsigned)pgo_max(sum->section_version, from->section_version);
    sum->keeps_full_schema |= from->keeps_full_schema;
    sum->lacks_density |= from->lacks_density;
    sum->lacks_debug |= from->lacks_debug;
    sum->lacks_library |= from->lacks_library;
    sum->is_merged = true;
    sum->has_summary = false;
    free(stacks);
    pgo_memprof_free(from);
    return pgo_ok(err);
}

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
static int compare_stacks(const pgo_memprof *profile, uint32_t a, uint32_t b)
{
    const pgo_heap_stack *stacks = profile->stacks.items;
    for (; a != b; a = stacks[a].caller, b = stacks[b].caller) {
        if (a == PGO_EMPTY_STACK || b == PGO_EMPTY_STACK)
            return pgo_compare(a, b);
        if (stacks[a].frame != stacks[b].frame)
            return compare_frames(pgo_memprof_top(profile, a), pgo_memprof_top(profile, b));
    }
    return 0;
}

static int compare_sites(const void *left, const void *right, void *context)
{
    const pgo_memprof *profile = context;
    const pgo_heap_site *a = left, *b = right;
    if (a->stack != b->stack)
        return compare_stacks(profile, a->stack, b->stack);
    return pgo_heap_compare(&profile->stats.items[a->stats], &profile->stats.items[b->stats]);
}

static int compare_calls(const void *a, const void *b, void *profile)
{
    return compare_stacks(profile, ((const pgo_heap_call *)a)->stack,
                          ((const pgo_heap_call *)b)->stack);
}

static int compare_records(const void *a, const void *b)
{
    return pgo_compare(((const pgo_heap_record *)a)->function,
                       ((const pgo_heap_record *)b)->function);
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

static void sort_record(pgo_memprof *profile, pgo_heap_record *record, pgo_failure *err)
{
    pgo_heap_call *calls = record->calls.items;
    size_t count = record->calls.count;
    if (record->sites.count > 1)
        qsort_r(record->sites.items, record->sites.count, sizeof(pgo_heap_site), compare_sites,
                profile);
    if (count > 1)
        qsort_r(calls, count, sizeof *calls, compare_calls, profile);
    record->calls.count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && calls[end].stack == calls[start].stack)
            end++;
        calls[record->calls.count++] = unite_calls(profile, calls + start, end - start, err);
    }
}

/* The numbers of frames and stacks depend on the order of the merges, so nothing is ordered by
 * them. That is what makes the output the same for any order. */
bool pgo_memprof_sort(pgo_memprof *profile, pgo_failure *err)
{
    pgo_heap_record *records = profile->records.items;
    pgo_sort(records, profile->records.count, sizeof *records, compare_records);
    for (size_t i = 0; i < profile->records.count; i++) {
        pgo_map_slot(&profile->record_numbers, records[i].function)->value = i + 1;
        sort_record(profile, &records[i], err);
    }
    pgo_data_access_sort(&profile->data);
    return pgo_ok(err);
}
