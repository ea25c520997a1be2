#include "memprof/model.h"

/* Version 3 and later of the section number things in 31 bits. */
static bool has_room(size_t count, const char *what, pgo_failure *err)
{
    if (count >= INT32_MAX)
        return pgo_fail(err, PGO_UNSUPPORTED, "a MemProf profile holds at most %d %s", INT32_MAX,
                        what);
    return pgo_ok(err);
}

pgo_memprof *pgo_memprof_new(pgo_failure *err)
{
    pgo_memprof *profile = PGO_NEW(pgo_memprof, 1, err);
    if (!profile)
        return NULL;
    profile->section_version = 3;
    (void)PGO_PUSH(&profile->stacks, err, (pgo_heap_stack){0});
    return pgo_memprof_unless_failed(profile, err);
}

void pgo_memprof_free(pgo_memprof *profile)
{
    if (!profile)
        return;
    for (size_t i = 0; i < profile->records.count; i++) {
        free(profile->records.items[i].sites.items);
        free(profile->records.items[i].calls.items);
    }
    free(profile->frames.items);
    free(profile->stacks.items);
    free(profile->stats.items);
    free(profile->callees.items);
    free(profile->records.items);
    pgo_index_free(&profile->frame_index);
    pgo_map_free(&profile->later_children);
    pgo_map_free(&profile->merged_calls);
    pgo_map_free(&profile->record_numbers);
    pgo_data_access_free(&profile->data);
    free(profile);
}

pgo_memprof *pgo_memprof_unless_failed(pgo_memprof *profile, const pgo_failure *err)
{
    if (pgo_ok(err))
        return profile;
    pgo_memprof_free(profile);
    return NULL;
}

unsigned pgo_memprof_version(const pgo_memprof *profile)
{
    return profile->version;
}

uint32_t pgo_memprof_add_frame(pgo_memprof *profile, pgo_heap_frame frame, pgo_failure *err)
{
    uint64_t hash = pgo_hash_pair(frame.function, (uint64_t)frame.line << 32 | frame.column);
    pgo_probe probe = pgo_index_probe(&profile->frame_index, hash);
    for (uint32_t id; pgo_index_next(&profile->frame_index, &probe, &id);) {
        const pgo_heap_frame *known = &profile->frames.items[id];
        if (known->function == frame.function && known->line == frame.line &&
            known->column == frame.column && known->is_inlined == frame.is_inlined)
            return id;
    }
    size_t id = profile->frames.count;
    if (!has_room(id, "frames", err))
        return 0;
    if (!PGO_PUSH(&profile->frames, err, frame))
        return 0;
    if (!pgo_index_add(&profile->frame_index, hash, id, err))
        return 0;
    return (uint32_t)id;
}

static uint32_t new_stack(pgo_memprof *profile, uint32_t frame, uint32_t caller, pgo_failure *err)
{
    pgo_heap_stack stack = {frame, caller, profile->stacks.items[caller].depth + 1};
    if (!has_room(profile->stacks.count, "call stacks", err))
        return PGO_EMPTY_STACK;
    if (!PGO_PUSH(&profile->stacks, err, stack))
        return PGO_EMPTY_STACK;
    return (uint32_t)profile->stacks.count - 1;
}

/* Most stacks have one child, which needs no hashing and mostly lies next to them. */
uint32_t pgo_memprof_add_stack(pgo_memprof *profile, uint32_t frame, uint32_t caller,
                               pgo_failure *err)
{
    uint32_t child = profile->stacks.items[caller].first_child;
    if (child == PGO_EMPTY_STACK) {
        child = new_stack(profile, frame, caller, err);
        profile->stacks.items[caller].first_child = child;
        return child;
    }
    if (profile->stacks.items[child].frame == frame)
        return child;
    uint64_t *later = pgo_map_insert(&profile->later_children, (uint64_t)caller << 32 | frame, err);
    if (!later)
        return PGO_EMPTY_STACK;
    if (*later == PGO_EMPTY_STACK)
        *later = new_stack(profile, frame, caller, err);
    return (uint32_t)*later;
}

uint32_t pgo_memprof_add_stats(pgo_memprof *profile, const pgo_heap_stats *stats, pgo_failure *err)
{
    size_t id = profile->stats.count;
    if (!has_room(id, "contexts", err))
        return 0;
    if (!PGO_PUSH(&profile->stats, err, *stats))
        return 0;
    return (uint32_t)id;
}

pgo_heap_record *pgo_memprof_record(pgo_memprof *profile, uint64_t function, pgo_failure *err)
{
    uint64_t *number = pgo_map_insert(&profile->record_numbers, function, err);
    if (!number || !has_room(profile->records.count, "functions", err))
        return NULL;
    if (*number == 0) {
        if (!PGO_PUSH(&profile->records, err, (pgo_heap_record){.function = function}))
            return NULL;
        *number = profile->records.count;
    }
    return &profile->records.items[*number - 1];
}

bool pgo_memprof_add_callee(pgo_memprof *profile, uint64_t function, pgo_failure *err)
{
    if (!has_room(profile->callees.count, "callees", err))
        return false;
    return PGO_PUSH(&profile->callees, err, function);
}

void pgo_memprof_fill_density(pgo_memprof *profile)
{
    if (profile->schema >> PGO_HEAP_TOTAL_DENSITY & 1)
        return;
    profile->lacks_density = !(profile->schema >> PGO_HEAP_TOTAL_ACCESSES & 1);
    for (size_t i = 0; i < profile->stats.count; i++)
        pgo_heap_derive_density(&profile->stats.items[i]);
}
