/* Reading the section into the model. The file's frames and stacks get new numbers there, so they
 * are read first, and a map leads from each key in the file to its number. */
#include "memprof/section/format.h"

typedef struct reader {
    pgo_memprof *profile;
    pgo_cursor file;
    pgo_failure *err;
    const pgo_heap_layout *layout;
    uint64_t offsets[PGO_HEAP_PARTS];
    uint8_t fields[PGO_HEAP_FIELDS]; /* the schema, in the file's order */
    size_t field_count;
    pgo_map frames, stacks; /* from the file's key, or number of a frame, to ours */

    const uint8_t *words; /* the shared array of stacks */
    size_t word_count;
    uint32_t *stack_at;        /* for each word that is a frame, the stack from it on, once known */
    PGO_VEC(uint32_t) pending; /* the positions of frames whose callers are not known yet */
} reader;

static uint32_t malformed(reader *r, uint64_t offset, const char *what)
{
    pgo_failure_set(r->err, PGO_MALFORMED, "byte 0x%" PRIx64 ": %s", offset, what);
    return 0;
}

static pgo_cursor part_between(const reader *r, pgo_heap_part start, pgo_heap_part end)
{
    pgo_cursor in = r->file;
    pgo_seek(&in, r->offsets[start], "a part of the section");
    return pgo_take_cursor(&in, r->offsets[end] - r->offsets[start], "a part of the section");
}

static void read_version(reader *r)
{
    /* Version 0 starts with an offset instead, which lies beyond the section's own. */
    pgo_cursor ahead = r->file;
    uint64_t version = pgo_read_u64(&ahead, "version");
    if (version > r->file.at && version < r->file.limit)
        version = 0;
    else if (version == 0 || version > PGO_NEWEST_HEAP_SECTION)
        pgo_failure_set(r->err, PGO_UNSUPPORTED,
                        "MemProf version %" PRIu64 " not supported; the newest that we know is %d",
                        version, PGO_NEWEST_HEAP_SECTION);
    else
        r->file = ahead;
    r->profile->version = pgo_ok(r->err) ? (unsigned)version : 0;
    r->layout = &pgo_heap_layouts[r->profile->version];
}

static void read_schema(reader *r)
{
    for (uint64_t n = pgo_read_u64(&r->file, "size of the schema"); n && pgo_ok(r->err); n--) {
        uint64_t field = pgo_read_u64(&r->file, "schema") - 1;
        if (field >= PGO_HEAP_FIELDS || r->profile->schema >> field & 1) {
            malformed(r, r->file.at - 8, "memprof schema invalid: an unknown or repeated field");
            return;
        }
        r->profile->schema |= (pgo_heap_schema)1 << field;
        r->fields[r->field_count++] = (uint8_t)field;
    }
}

static void read_header(reader *r)
{
    read_version(r);
    for (size_t i = 0; i < r->layout->offset_count; i++)
        r->offsets[r->layout->offsets[i]] = pgo_read_u64(&r->file, "offset");
    if (r->layout->has_extras) {
        uint32_t count = pgo_read_u32(&r->file, "size of the summary");
        pgo_cursor summary = pgo_take_cursor(&r->file, count * UINT64_C(8), "summary");
        for (size_t i = 0; i < PGO_HEAP_SUMMARY_SIZE; i++)
            r->profile->summary.values[i] = pgo_read_u64(&summary, "summary");
        r->profile->has_summary = true;
    }
    read_schema(r);
    r->offsets[r->layout->stacks == PGO_STACKS_SHARED ? PGO_HEAP_FRAMES : PGO_HEAP_RECORDS] =
        r->file.at;
}

typedef void entry_reader(reader *r, uint64_t key, pgo_cursor *data);

/* The table follows the chains that it points to, in pgo_heap_part as in the file. */
static void read_table(reader *r, pgo_heap_part chains, entry_reader *read_entry)
{
    pgo_cursor table = r->file, in = part_between(r, chains, chains + 1);
    pgo_seek(&table, r->offsets[chains + 1], "hash table");
    uint64_t buckets = pgo_read_u64(&table, "number of buckets");
    uint64_t entries = pgo_read_u64(&table, "number of entries");
    pgo_take(&table, buckets, 8, "buckets");
    while (entries && pgo_ok(r->err)) {
        uint16_t length = pgo_read_u16(&in, "length of a chain");
        if (length > entries)
            malformed(r, pgo_cursor_offset(&in) - 2, "a chain is longer than its table");
        for (; length && pgo_ok(r->err); length--, entries--) {
            pgo_take(&in, chains == PGO_HEAP_STACKS ? 1 : 2, 8, "hash of an entry");
            uint64_t size = pgo_read_u64(&in, "size of an entry");
            uint64_t key = pgo_read_u64(&in, "key of an entry");
            pgo_cursor data = pgo_take_cursor(&in, size, "entry");
            read_entry(r, key, &data);
        }
    }
    if (pgo_cursor_left(&in) >= 8)
        malformed(r, pgo_cursor_offset(&in), "there are more entries than their table counts");
}

static void map_key(reader *r, pgo_map *map, uint64_t key, uint32_t ours)
{
    uint64_t *value = pgo_map_insert(map, key, r->err);
    if (value)
        *value = ours;
}

static uint32_t number_of_key(reader *r, const pgo_map *map, uint64_t key, uint64_t offset)
{
    const uint64_t *ours = pgo_map_find(map, key);
    if (!ours)
        return malformed(r, offset, "no frame or call stack has this id");
    return (uint32_t)*ours;
}

static void read_frame(reader *r, uint64_t key, pgo_cursor *in)
{
    pgo_heap_frame frame = {.function = pgo_read_u64(in, "function of a frame")};
    frame.line = pgo_read_u32(in, "line of a frame");
    frame.column = pgo_read_u32(in, "column of a frame");
    frame.is_inlined = pgo_read_u8(in, "kind of a frame");
    map_key(r, &r->frames, key, pgo_memprof_add_frame(r->profile, frame, r->err));
}

static uint32_t read_inline_stack(reader *r, pgo_cursor *in, uint64_t depth)
{
    uint64_t offset = pgo_cursor_offset(in);
    const uint8_t *keys = pgo_take(in, depth, 8, "call stack");
    uint32_t stack = PGO_EMPTY_STACK;
    while (keys && depth--) {
        uint32_t frame =
            number_of_key(r, &r->frames, pgo_le64(keys + 8 * depth), offset + 8 * depth);
        stack = pgo_memprof_add_stack(r->profile, frame, stack, r->err);
    }
    return stack;
}

static void read_keyed_stack(reader *r, uint64_t key, pgo_cursor *in)
{
    map_key(r, &r->stacks, key, read_inline_stack(r, in, pgo_cursor_left(in) / 8));
}

/* The array has a stack from its innermost frame outwards, and the model needs the caller first. So
 * the frames are collected, and then added in reverse. The first pass stops at a frame whose stack
 * is known already, which keeps the time for all stacks linear in the array. */
static uint32_t read_shared_stack(reader *r, uint64_t at)
{
    uint64_t origin = r->offsets[PGO_HEAP_STACKS];
    if (at >= r->word_count)
        return malformed(r, origin + 4 * at, "a call stack starts outside their array");
    uint32_t depth = pgo_le32(r->words + 4 * at), stack = PGO_EMPTY_STACK;
    for (r->pending.count = 0; r->pending.count < depth;) {
        at++;
        if (at < r->word_count && pgo_le32(r->words + 4 * at) > INT32_MAX) /* a jump */
            at += (uint32_t)-pgo_le32(r->words + 4 * at);
        if (at >= r->word_count)
            return malformed(r, origin + 4 * at, "a call stack runs out of their array");
        stack = r->stack_at[at];
        if (stack != PGO_EMPTY_STACK)
            break;
        if (!PGO_PUSH(&r->pending, r->err, (uint32_t)at))
            break;
    }
    if (r->pending.count + r->profile->stacks.items[stack].depth != depth)
        return malformed(r, origin + 4 * at, "call stacks that share a frame end differently");
    while (r->pending.count) {
        at = r->pending.items[--r->pending.count];
        uint32_t frame = number_of_key(r, &r->frames, pgo_le32(r->words + 4 * at), origin + 4 * at);
        stack = r->stack_at[at] = pgo_memprof_add_stack(r->profile, frame, stack, r->err);
    }
    return stack;
}

static uint32_t read_stack(reader *r, pgo_cursor *in)
{
    uint64_t offset = pgo_cursor_offset(in);
    switch (r->layout->stacks) {
    case PGO_STACKS_INLINE:
        return read_inline_stack(r, in, pgo_read_u64(in, "depth of a call stack"));
    case PGO_STACKS_KEYED:
        return number_of_key(r, &r->stacks, pgo_read_u64(in, "call stack"), offset);
    default:
        return read_shared_stack(r, pgo_read_u32(in, "call stack"));
    }
}

static pgo_heap_site read_site(reader *r, pgo_cursor *in)
{
    uint32_t stack = read_stack(r, in);
    pgo_heap_stats stats = {0};
    for (size_t i = 0; i < r->field_count; i++) {
        const pgo_heap_field *field = &pgo_heap_fields[r->fields[i]];
        pgo_heap_set(&stats, r->fields[i],
                     field->size == 4 ? pgo_read_u32(in, field->name)
                                      : pgo_read_u64(in, field->name));
    }
    return (pgo_heap_site){stack, pgo_memprof_add_stats(r->profile, &stats, r->err)};
}

static pgo_heap_call read_call(reader *r, pgo_cursor *in)
{
    pgo_heap_call call = {read_stack(r, in), (uint32_t)r->profile->callees.count};
    uint64_t count = r->layout->has_extras ? pgo_read_u64(in, "number of callees") : 0;
    for (; call.callee_count < count && pgo_ok(r->err); call.callee_count++)
        pgo_memprof_add_callee(r->profile, pgo_read_u64(in, "callee"), r->err);
    return call;
}

static void read_record(reader *r, uint64_t function, pgo_cursor *in)
{
    pgo_heap_record *record = pgo_memprof_record(r->profile, function, r->err);
    if (!record)
        return;
    for (uint64_t n = pgo_read_u64(in, "number of allocation sites"); n && pgo_ok(r->err); n--)
        (void)PGO_PUSH(&record->sites, r->err, read_site(r, in));
    for (uint64_t n = pgo_read_u64(in, "number of call sites"); n && pgo_ok(r->err); n--)
        (void)PGO_PUSH(&record->calls, r->err, read_call(r, in));
    if (pgo_cursor_left(in))
        malformed(r, pgo_cursor_offset(in), "a record is longer than its sites");
}

static void read_arrays(reader *r)
{
    pgo_cursor frames = part_between(r, PGO_HEAP_FRAMES, PGO_HEAP_STACKS);
    for (uint64_t number = 0; pgo_cursor_more(&frames); number++)
        read_frame(r, number, &frames);
    pgo_cursor stacks = part_between(r, PGO_HEAP_STACKS, PGO_HEAP_RECORDS);
    r->word_count = pgo_min(pgo_cursor_left(&stacks) / 4, UINT32_MAX);
    r->words = pgo_take(&stacks, r->word_count, 4, "call stacks");
    r->stack_at = PGO_NEW(uint32_t, r->word_count, r->err);
}

static void read_parts(reader *r)
{
    if (r->layout->stacks == PGO_STACKS_SHARED)
        read_arrays(r);
    else
        read_table(r, PGO_HEAP_FRAMES, read_frame);
    if (r->layout->stacks == PGO_STACKS_KEYED)
        read_table(r, PGO_HEAP_STACKS, read_keyed_stack);
    read_table(r, PGO_HEAP_RECORDS, read_record);
    if (r->offsets[PGO_HEAP_DATA] && pgo_seek(&r->file, r->offsets[PGO_HEAP_DATA], "data accesses"))
        pgo_data_access_read(&r->profile->data, &r->file);
}

pgo_memprof *pgo_memprof_read_section(pgo_str file, uint64_t offset, pgo_failure *err)
{
    pgo_memprof *profile = pgo_memprof_new(err);
    if (!profile)
        return NULL;
    reader r = {.profile = profile, .file = pgo_cursor_over(file.data, file.size, err), .err = err};
    pgo_seek(&r.file, offset, "its start");
    read_header(&r);
    read_parts(&r);
    if (!pgo_ok(err))
        pgo_failure_at(err, "MemProf section");

    profile->is_indexed = true;
    pgo_memprof_fill_density(profile);
    if (profile->version >= 2) { /* the older ones offered no choice, and Clang has dropped them */
        profile->section_version = profile->version;
        profile->keeps_full_schema = profile->schema & ~(pgo_heap_schema)PGO_HEAP_CLANG_SCHEMA;
    }
    pgo_map_free(&r.frames);
    pgo_map_free(&r.stacks);
    free(r.stack_at);
    free(r.pending.items);
    return pgo_memprof_unless_failed(profile, err);
}
