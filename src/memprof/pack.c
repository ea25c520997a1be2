/* A MemProf profile on its way to another rank. Unlike a section, this keeps every number and the
 * order of everything, on which the output for a lone input depends. */
#include "memprof/model.h"

#include "base/pack.h"

#define PACK_ARRAY(out, vec)                                                                       \
    pgo_pack_text(out, (pgo_str){(const char *)(vec)->items, (vec)->count * sizeof *(vec)->items})

#define UNPACK_ARRAY(in, vec)                                                                      \
    ((vec)->count = unpack_array(in, &(vec)->items, &(vec)->capacity, sizeof *(vec)->items))

static size_t unpack_array(pgo_cursor *in, void *items_field, size_t *capacity, size_t item_size)
{
    pgo_str bytes = pgo_unpack_text(in);
    size_t count = bytes.size / item_size;
    if (count == 0 || !pgo_vec_grow(items_field, capacity, count, item_size, in->err))
        return 0;
    void *items;
    memcpy(&items, items_field, sizeof items);
    memcpy(items, bytes.data, count * item_size);
    return count;
}

static void pack_stacks(const pgo_memprof *profile, pgo_buffer *out)
{
    pgo_put_uleb(out, profile->frames.count);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const pgo_heap_frame *frame = &profile->frames.items[i];
        pgo_put_uleb(out, frame->function);
        pgo_put_uleb(out, frame->line);
        pgo_put_uleb(out, frame->column);
        pgo_put_uleb(out, frame->is_inlined);
    }
    pgo_put_uleb(out, profile->stacks.count - 1);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        pgo_put_uleb(out, profile->stacks.items[i].frame);
        pgo_put_uleb(out, profile->stacks.items[i].caller);
    }
}

static void unpack_stacks(pgo_memprof *profile, pgo_cursor *in)
{
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--) {
        pgo_heap_frame frame = {pgo_unpack_number(in)};
        frame.line = (uint32_t)pgo_unpack_number(in);
        frame.column = (uint32_t)pgo_unpack_number(in);
        frame.is_inlined = pgo_unpack_number(in);
        pgo_memprof_add_frame(profile, frame, in->err);
    }
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--) {
        uint32_t frame = (uint32_t)pgo_unpack_below(in, profile->frames.count);
        uint32_t caller = (uint32_t)pgo_unpack_below(in, profile->stacks.count);
        pgo_memprof_add_stack(profile, frame, caller, in->err);
    }
}

static void pack_data(const pgo_data_access *data, pgo_buffer *out)
{
    pgo_put_uleb(out, data->records.count);
    for (size_t i = 0; i < data->records.count; i++) {
        const pgo_data_record *record = &data->records.items[i];
        pgo_pack_text(out, record->symbol);
        pgo_put_uleb(out, record->hash);
        pgo_put_uleb(out, record->count);
        pgo_put_uleb(out, record->locations.count);
        for (size_t j = 0; j < record->locations.count; j++) {
            pgo_pack_text(out, record->locations.items[j].file);
            pgo_put_uleb(out, record->locations.items[j].line);
        }
    }
    pgo_put_uleb(out, data->cold_symbols.count);
    for (size_t i = 0; i < data->cold_symbols.count; i++)
        pgo_pack_text(out, data->cold_symbols.items[i]);
    PACK_ARRAY(out, &data->cold_hashes);
}

static pgo_str unpack_kept_text(pgo_data_access *data, pgo_cursor *in)
{
    return pgo_arena_copy(&data->arena, pgo_unpack_text(in), in->err);
}

static void unpack_data(pgo_data_access *data, pgo_cursor *in)
{
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--) {
        pgo_data_record record = {unpack_kept_text(data, in)};
        record.hash = pgo_unpack_number(in);
        record.count = pgo_unpack_number(in);
        for (size_t places = pgo_unpack_count(in); places && pgo_ok(in->err); places--) {
            pgo_data_location location = {unpack_kept_text(data, in)};
            location.line = (uint32_t)pgo_unpack_number(in);
            (void)PGO_PUSH(&record.locations, in->err, location);
        }
        pgo_data_access_add(data, &record, in->err);
        free(record.locations.items);
    }
    for (size_t left = pgo_unpack_count(in); left && pgo_ok(in->err); left--)
        (void)PGO_PUSH(&data->cold_symbols, in->err, unpack_kept_text(data, in));
    UNPACK_ARRAY(in, &data->cold_hashes);
}

/* The fields from `version` on are plain values. */
enum {
    FACTS_AT = offsetof(pgo_memprof, version),
    FACTS_SIZE = sizeof(pgo_memprof) - FACTS_AT,
};

void pgo_memprof_pack(const pgo_memprof *profile, pgo_buffer *out)
{
    pgo_put_bytes(out, (const char *)profile + FACTS_AT, FACTS_SIZE);
    pack_stacks(profile, out);
    PACK_ARRAY(out, &profile->stats);
    PACK_ARRAY(out, &profile->callees);
    pgo_put_uleb(out, profile->records.count);
    for (size_t i = 0; i < profile->records.count; i++) {
        pgo_put_uleb(out, profile->records.items[i].function);
        PACK_ARRAY(out, &profile->records.items[i].sites);
        PACK_ARRAY(out, &profile->records.items[i].calls);
    }
    pack_data(&profile->data, out);
}

pgo_memprof *pgo_memprof_unpack(pgo_cursor *in)
{
    pgo_memprof *profile = pgo_memprof_new(in->err);
    if (!profile)
        return NULL;
    pgo_unpack_bytes(in, (char *)profile + FACTS_AT, FACTS_SIZE);
    unpack_stacks(profile, in);
    UNPACK_ARRAY(in, &profile->stats);
    UNPACK_ARRAY(in, &profile->callees);
    for (size_t left = pgo_unpack_count(in); left; left--) {
        pgo_heap_record *record = pgo_memprof_record(profile, pgo_unpack_number(in), in->err);
        if (!record)
            break;
        UNPACK_ARRAY(in, &record->sites);
        UNPACK_ARRAY(in, &record->calls);
    }
    unpack_data(&profile->data, in);
    return pgo_memprof_unless_failed(profile, in->err);
}
