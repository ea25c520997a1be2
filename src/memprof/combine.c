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

/* Most inputs list the same calls. Sorting unites those anyway, so this only saves room. */
static bool is_repeated(pgo_memprof *into, const pgo_heap_record *record, uint32_t stack,
                        pgo_failure *err)
{
    uint64_t number = (uint64_t)(record - into->records.items);
    uint64_t *times = pgo_map_insert(&into->merged_calls, number << 32 | stack, err);
    return times && (*times)++ > 0;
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
            if (call.callee_count || !is_repeated(into, record, call.stack, err))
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
