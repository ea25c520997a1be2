/* Frames and stacks are numbered in the order in which the records use them, so the bytes depend
 * only on the order of the records and their sites.
 *
 * Allocation sites are nearly all of a section. One thread writes the rest and leaves room for
 * them, which all threads then fill. */
#include "memprof/section/chains.h"
#include "memprof/section/format.h"

#include "base/workers.h"

enum { SITES_IN_ROOM = 1024, ROOMS_IN_TASK = 32, PREFETCH_DISTANCE = 8 };

typedef PGO_VEC(pgo_chain_entry) entry_list;

/* Where in the output some sites of a record go. */
typedef struct site_room {
    const pgo_heap_site *sites;
    size_t count, at;
} site_room;

typedef struct writer {
    const pgo_memprof *profile;
    pgo_buffer *out;
    pgo_failure *err;
    uint64_t origin; /* plus out->size, the position in the file */
    const pgo_heap_layout *layout;
    pgo_heap_schema schema;
    uint64_t offsets[PGO_HEAP_PARTS];

    /* Those in use, by key. Keys count from 1, and 0 in these arrays means that there is none. */
    entry_list frames, stacks;
    uint32_t *frame_keys, *stack_keys;

    /* The shared array, back to front: a stack can then only point at what is already there. */
    PGO_VEC(uint32_t) words;
    uint32_t *tail_ends; /* for each stack, the size of `words` once its innermost frame was in */
    PGO_VEC(uint32_t) path;

    const pgo_memprof_options *options;
    size_t stats_size; /* of the fields in the schema */
    PGO_VEC(site_room) rooms;
} writer;

static uint64_t position(const writer *w)
{
    return w->origin + w->out->size;
}

static void patch(writer *w, size_t at, uint64_t value)
{
    if (pgo_ok(w->err))
        pgo_store_le64(w->out->data + at, value);
}

static uint32_t frame_key(writer *w, uint32_t frame)
{
    if (!w->frame_keys[frame] &&
        PGO_PUSH(&w->frames, w->err, (pgo_chain_entry){w->frames.count + 1, frame}))
        w->frame_keys[frame] = (uint32_t)w->frames.count;
    return w->frame_keys[frame];
}

static void add_word(writer *w, uint32_t word)
{
    if (w->words.count == INT32_MAX)
        pgo_failure_set(w->err, PGO_UNSUPPORTED, "the MemProf call stacks need over 8 GiB");
    else
        (void)PGO_PUSH(&w->words, w->err, word);
}

/* Gives the stack and its frames their keys. In the shared array, the key is the size of `words`
 * once the stack's depth was in.
 *
 * Only the inner frames that no earlier stack has are added, with a jump to where the rest already
 * lies. So the array has each node of the tree of stacks once. */
static void use_stack(writer *w, uint32_t stack)
{
    if (w->stack_keys[stack])
        return;
    const pgo_heap_stack *stacks = w->profile->stacks.items;
    uint32_t known = stack;
    for (; known != PGO_EMPTY_STACK && !w->tail_ends[known]; known = stacks[known].caller)
        (void)PGO_PUSH(&w->path, w->err, known);
    if (known != PGO_EMPTY_STACK)
        add_word(w, w->tail_ends[known] - 1 - (uint32_t)w->words.count);
    while (w->path.count) {
        uint32_t next = w->path.items[--w->path.count];
        add_word(w, frame_key(w, stacks[next].frame) - 1);
        w->tail_ends[next] = (uint32_t)w->words.count;
    }
    add_word(w, stacks[stack].depth);
    (void)PGO_PUSH(&w->stacks, w->err, (pgo_chain_entry){w->stacks.count + 1, stack});
    w->stack_keys[stack] =
        (uint32_t)(w->layout->stacks == PGO_STACKS_SHARED ? w->words.count : w->stacks.count);
}

static void put_frame(writer *w, uint32_t id)
{
    const pgo_heap_frame *frame = &w->profile->frames.items[id];
    pgo_put_le64(w->out, frame->function);
    pgo_put_le32(w->out, frame->line);
    pgo_put_le32(w->out, frame->column);
    pgo_put_char(w->out, (char)frame->is_inlined);
}

static char *store_frame_keys(const writer *w, uint32_t stack, char *at)
{
    const pgo_heap_stack *stacks = w->profile->stacks.items;
    for (; stack != PGO_EMPTY_STACK; stack = stacks[stack].caller, at += 8)
        pgo_store_le64(at, w->frame_keys[stacks[stack].frame]);
    return at;
}

static void put_frame_keys(writer *w, uint32_t stack)
{
    char *at = pgo_put_space(w->out, 8 * (size_t)w->profile->stacks.items[stack].depth);
    if (at)
        store_frame_keys(w, stack, at);
}

static size_t stack_size(const writer *w, uint32_t stack)
{
    if (w->layout->stacks == PGO_STACKS_INLINE)
        return 8 + 8 * (size_t)w->profile->stacks.items[stack].depth;
    return w->layout->stacks == PGO_STACKS_KEYED ? 8 : 4;
}

static void store_stack(const writer *w, uint32_t stack, char *at)
{
    if (w->layout->stacks == PGO_STACKS_SHARED) {
        pgo_store_le32(at, (uint32_t)w->words.count - w->stack_keys[stack]);
    } else if (w->layout->stacks == PGO_STACKS_KEYED) {
        pgo_store_le64(at, w->stack_keys[stack]);
    } else {
        pgo_store_le64(at, w->profile->stacks.items[stack].depth);
        store_frame_keys(w, stack, at + 8);
    }
}

static void fill_room(const writer *w, site_room room)
{
    const pgo_heap_stats *stats = w->profile->stats.items;
    char *at = w->out->data + room.at;
    for (size_t i = 0; i < room.count; i++) {
        if (i + PREFETCH_DISTANCE < room.count)
            pgo_heap_prefetch(&stats[room.sites[i + PREFETCH_DISTANCE].stats]);
        store_stack(w, room.sites[i].stack, at);
        at += stack_size(w, room.sites[i].stack);
        for (pgo_heap_schema rest = w->schema; rest; rest &= rest - 1) {
            const pgo_heap_field *field = &pgo_heap_fields[__builtin_ctz(rest)];
            const uint8_t *value = stats[room.sites[i].stats].bytes + field->at;
            if (field->size == 4) /* a constant size needs no call */
                memcpy(at, value, 4);
            else
                memcpy(at, value, 8);
            at += field->size;
        }
    }
}

static bool fill_rooms(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    const writer *w = context;
    size_t end = pgo_min((task + 1) * ROOMS_IN_TASK, w->rooms.count);
    for (size_t i = task * ROOMS_IN_TASK; i < end; i++)
        fill_room(w, w->rooms.items[i]);
    return pgo_ok(err);
}

static void leave_room(writer *w, const pgo_heap_site *sites, size_t count)
{
    size_t size = count * w->stats_size;
    for (size_t i = 0; i < count; i++)
        size += stack_size(w, sites[i].stack);
    (void)PGO_PUSH(&w->rooms, w->err, (site_room){sites, count, w->out->size});
    pgo_put_space(w->out, size);
}

static void put_record(writer *w, uint32_t id)
{
    const pgo_heap_record *record = &w->profile->records.items[id];
    pgo_put_le64(w->out, record->sites.count);
    for (size_t i = 0; i < record->sites.count; i += SITES_IN_ROOM)
        leave_room(w, record->sites.items + i, pgo_min(SITES_IN_ROOM, record->sites.count - i));
    pgo_put_le64(w->out, record->calls.count);
    for (size_t i = 0; i < record->calls.count; i++) {
        pgo_heap_call call = record->calls.items[i];
        char *at = pgo_put_space(w->out, stack_size(w, call.stack));
        if (at)
            store_stack(w, call.stack, at);
        if (!w->layout->has_extras)
            continue;
        pgo_put_le64(w->out, call.callee_count);
        for (uint32_t j = 0; j < call.callee_count; j++)
            pgo_put_le64(w->out, w->profile->callees.items[call.first_callee + j]);
    }
}

typedef void data_writer(writer *w, uint32_t id);

static void put_chain(writer *w, pgo_heap_part part, const pgo_chain_entry *entries, size_t count,
                      data_writer *put_data)
{
    if (count > UINT16_MAX)
        pgo_failure_set(w->err, PGO_UNSUPPORTED,
                        "%zu MemProf GUIDs end in the same bits, and the format allows 65535; use "
                        "the hashes of the functions' names",
                        count);
    pgo_put_bytes(w->out, (uint8_t[]){(uint8_t)count, (uint8_t)(count >> 8)}, 2);
    for (size_t i = 0; i < count; i++) {
        pgo_put_le64(w->out, entries[i].key);
        if (part != PGO_HEAP_STACKS)
            pgo_put_le64(w->out, sizeof entries[i].key);
        size_t size_at = w->out->size;
        pgo_put_le64(w->out, 0);
        pgo_put_le64(w->out, entries[i].key);
        put_data(w, entries[i].id);
        patch(w, size_at, w->out->size - size_at - 16);
    }
}

static void put_table(writer *w, pgo_heap_part part, entry_list *list, data_writer *put_data)
{
    size_t buckets = pgo_arrange_chains(list->items, list->count, w->err);
    if (buckets == 0)
        return;
    uint64_t *starts = PGO_NEW(uint64_t, buckets, w->err);
    if (!starts)
        return;
    w->offsets[part] = position(w);
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        size_t bucket = list->items[first].key & (buckets - 1);
        while (end < list->count && (list->items[end].key & (buckets - 1)) == bucket)
            end++;
        starts[bucket] = position(w);
        put_chain(w, part, list->items + first, end - first, put_data);
    }
    pgo_put_repeated(w->out, 0, pgo_padding8(position(w)));
    w->offsets[part + 1] = position(w);
    pgo_put_le64(w->out, buckets);
    pgo_put_le64(w->out, list->count);
    for (size_t i = 0; i < buckets; i++)
        pgo_put_le64(w->out, starts[i]);
    free(starts);
}

static void put_arrays(writer *w)
{
    for (size_t i = 0; i < w->frames.count; i++)
        put_frame(w, w->frames.items[i].id);
    w->offsets[PGO_HEAP_STACKS] = position(w);
    for (size_t i = w->words.count; i--;)
        pgo_put_le32(w->out, w->words.items[i]);
}

static void put_parts(writer *w)
{
    entry_list records = {0};
    for (uint32_t i = 0; i < w->profile->records.count && pgo_ok(w->err); i++) {
        const pgo_heap_record *record = &w->profile->records.items[i];
        for (size_t j = 0; j < record->sites.count; j++)
            use_stack(w, record->sites.items[j].stack);
        for (size_t j = 0; j < record->calls.count; j++)
            use_stack(w, record->calls.items[j].stack);
        (void)PGO_PUSH(&records, w->err, (pgo_chain_entry){record->function, i});
    }
    if (w->layout->stacks == PGO_STACKS_SHARED)
        put_arrays(w);
    put_table(w, PGO_HEAP_RECORDS, &records, put_record);
    if (w->layout->stacks != PGO_STACKS_SHARED)
        put_table(w, PGO_HEAP_FRAMES, &w->frames, put_frame);
    if (w->layout->stacks == PGO_STACKS_KEYED)
        put_table(w, PGO_HEAP_STACKS, &w->stacks, put_frame_keys);
    if (w->layout->has_extras && !pgo_data_access_is_empty(&w->profile->data)) {
        w->offsets[PGO_HEAP_DATA] = position(w);
        pgo_data_access_write(&w->profile->data, w->out);
        pgo_put_repeated(w->out, 0, pgo_padding8(position(w)));
    }
    pgo_parallel(w->options->threads, w->rooms.count / ROOMS_IN_TASK + 1, fill_rooms, w, w->err);
    free(records.items);
}

static void put_section(writer *w, unsigned version)
{
    if (version)
        pgo_put_le64(w->out, version);
    size_t offsets_at = w->out->size;
    pgo_put_repeated(w->out, 0, 8 * w->layout->offset_count);
    if (w->layout->has_extras) {
        pgo_heap_summary summary =
            pgo_memprof_summarize(w->profile, &w->options->thresholds, false, w->err);
        pgo_put_le32(w->out, PGO_HEAP_SUMMARY_SIZE);
        for (size_t i = 0; i < PGO_HEAP_SUMMARY_SIZE; i++)
            pgo_put_le64(w->out, summary.values[i]);
    }
    pgo_put_le64(w->out, (uint64_t)__builtin_popcount(w->schema));
    for (pgo_heap_schema rest = w->schema; rest; rest &= rest - 1)
        pgo_put_le64(w->out, (uint64_t)__builtin_ctz(rest) + 1);
    put_parts(w);
    for (size_t i = 0; i < w->layout->offset_count; i++)
        patch(w, offsets_at + 8 * i, w->offsets[w->layout->offsets[i]]);
}

bool pgo_memprof_put_section(const pgo_memprof *profile, uint64_t offset, unsigned version,
                             pgo_heap_schema schema, const pgo_memprof_options *options,
                             pgo_buffer *out)
{
    writer w = {profile, out, out->err, offset - out->size, &pgo_heap_layouts[version], schema};
    w.options = options;
    for (pgo_heap_schema rest = schema; rest; rest &= rest - 1)
        w.stats_size += pgo_heap_fields[__builtin_ctz(rest)].size;
    w.frame_keys = PGO_NEW(uint32_t, profile->frames.count, w.err);
    w.stack_keys = PGO_NEW(uint32_t, profile->stacks.count, w.err);
    w.tail_ends = PGO_NEW(uint32_t, profile->stacks.count, w.err);
    if (w.frame_keys && w.stack_keys && w.tail_ends)
        put_section(&w, version);
    free(w.frame_keys);
    free(w.stack_keys);
    free(w.tail_ends);
    free(w.frames.items);
    free(w.stacks.items);
    free(w.words.items);
    free(w.path.items);
    free(w.rooms.items);
    return pgo_ok(out->err);
}
