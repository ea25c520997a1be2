#include "memprof/raw/format.h"

#define MAGIC "\x81rforpm\xff"

enum { BUILD_ID_ROOM = 32 };

typedef struct layout {
    uint8_t field_count;
    bool has_build_ids;
    uint8_t bin_size; /* of a histogram: a plain count, or a small floating-point one */
} layout;

/* From version 1 on. A new version is a row here, and an entry of the releases that write it. */
static const layout layouts[] = {
    {PGO_HEAP_FIELDS_14, false, 0}, /* 1 */
    {PGO_HEAP_FIELDS_16, false, 0}, /* 2 */
    {PGO_HEAP_FIELDS_16, true, 0},  /* 3 */
    {PGO_HEAP_FIELDS, true, 8},     /* 4 */
    {PGO_HEAP_FIELDS, true, 2},     /* 5 */
};

bool pgo_memprof_is_raw(pgo_str head)
{
    return pgo_str_starts(head, MAGIC);
}

static void malformed(const pgo_cursor *in, const char *cause)
{
    if (!pgo_ok(in->err))
        return;
    pgo_failure_set_as(in->err, PGO_MALFORMED, PGO_MALFORMED_RAW_HEAP, "%s", cause);
    pgo_failure_at(in->err, "byte 0x%" PRIx64, pgo_cursor_offset(in));
}

static pgo_raw_heap_segment read_segment(pgo_cursor *in, const layout *format)
{
    pgo_raw_heap_segment segment = {.start = pgo_read_u64(in, "start of a segment")};
    segment.end = pgo_read_u64(in, "end of a segment");
    segment.offset = pgo_read_u64(in, "offset of a segment");
    uint64_t size = format->has_build_ids ? pgo_read_u64(in, "size of a build id") : 0;
    if (size > BUILD_ID_ROOM)
        malformed(in, "a build id is said to be longer than 32 bytes");
    const char *id = (const char *)pgo_take(in, BUILD_ID_ROOM, 1, "build id");
    segment.build_id = id ? (pgo_str){id, size} : pgo_str_of("");
    return segment;
}

static bool same_segment(const pgo_raw_heap_segment *a, const pgo_raw_heap_segment *b)
{
    return a->start == b->start && a->end == b->end && a->offset == b->offset &&
           pgo_str_equal(a->build_id, b->build_id);
}

/* The first dump gives the segments. Those of any later one must be the same, or its addresses
 * would mean something else. */
static void read_segments(pgo_raw_heap *raw, pgo_cursor *in, const layout *format)
{
    uint64_t count = pgo_read_u64(in, "number of segments");
    bool is_first = raw->segments.count == 0, same = is_first || count == raw->segments.count;
    for (uint64_t i = 0; same && i < count && pgo_ok(in->err); i++) {
        pgo_raw_heap_segment segment = read_segment(in, format);
        if (is_first)
            (void)PGO_PUSH(&raw->segments, in->err, segment);
        else
            same = same_segment(&segment, &raw->segments.items[i]);
    }
    if (!same)
        malformed(in, "memprof raw profile has different segment information in its dumps; give "
                      "each process a file of its own");
}

/* Two bytes hold twelve bits of a count, and above them how far to shift those. */
static uint64_t bin_at(const uint8_t *bins, size_t i, size_t bin_size)
{
    if (bin_size == 8)
        return pgo_le64(bins + 8 * i);
    uint16_t bin = pgo_le16(bins + 2 * i);
    return (uint64_t)(bin & 0xfff) << (bin >> 12);
}

static void add_histogram(pgo_raw_heap_context *context, const uint8_t *bins, size_t count,
                          size_t bin_size, pgo_failure *err)
{
    for (size_t i = 0; i < count; i++) {
        if (i == context->histogram.count && !PGO_PUSH(&context->histogram, err, 0))
            return;
        uint64_t *sum = &context->histogram.items[i];
        *sum = pgo_add_saturating(*sum, bin_at(bins, i, bin_size));
    }
}

/* A context that an earlier dump had too is added to it. */
static void read_context(pgo_raw_heap *raw, pgo_cursor *in, const layout *format)
{
    const pgo_heap_field *last = &pgo_heap_fields[format->field_count - 1];
    pgo_raw_heap_context context = {.stack_id = pgo_read_u64(in, "id of a call stack")};
    const uint8_t *stats = pgo_take(in, 1, last->at + last->size, "statistics");
    if (!stats)
        return;
    memcpy(context.stats.bytes, stats, last->at + last->size);
    pgo_heap_set(&context.stats, PGO_HEAP_HISTOGRAM, 0);
    size_t bin_count = pgo_heap_get(&context.stats, PGO_HEAP_HISTOGRAM_SIZE);
    const uint8_t *bins = pgo_take(in, bin_count, format->bin_size, "histogram");
    uint64_t *number = pgo_map_insert(&raw->context_numbers, context.stack_id, in->err);
    if (!bins || !number)
        return;
    if (*number)
        pgo_heap_add_later(&raw->contexts.items[*number - 1].stats, &context.stats);
    else if (PGO_PUSH(&raw->contexts, in->err, context))
        *number = raw->contexts.count;
    if (*number && raw->wants_histograms)
        add_histogram(&raw->contexts.items[*number - 1], bins, bin_count, format->bin_size,
                      in->err);
}

static void read_stack(pgo_raw_heap *raw, pgo_cursor *in)
{
    uint64_t id = pgo_read_u64(in, "id of a call stack");
    pgo_raw_heap_stack stack = {.depth = pgo_read_u64(in, "depth of a call stack")};
    stack.addresses = pgo_take(in, stack.depth, 8, "call stack");
    if (!stack.addresses)
        return;
    uint64_t *number = pgo_map_insert(&raw->stack_numbers, id, in->err);
    if (!number)
        return;
    if (*number == 0) {
        if (PGO_PUSH(&raw->stacks, in->err, stack))
            *number = raw->stacks.count;
        return;
    }
    const pgo_raw_heap_stack *known = &raw->stacks.items[*number - 1];
    if (known->depth != stack.depth ||
        memcmp(known->addresses, stack.addresses, 8 * stack.depth) != 0)
        malformed(in, "memprof raw profile got different call stack for same id; give each "
                      "process a file of its own");
}

/* Takes a dump from the file, and leaves the result at the offsets of its lists. */
static pgo_cursor take_dump(pgo_raw_heap *raw, pgo_cursor *file)
{
    pgo_cursor header = *file;
    const uint8_t *magic = pgo_take(&header, 8, 1, "magic number");
    if (magic && memcmp(magic, MAGIC, 8) != 0)
        malformed(file, "this is not the start of a MemProf dump");
    uint64_t version = pgo_read_u64(&header, "version");
    if (version == 0 || version > PGO_COUNT(layouts))
        pgo_failure_set(file->err, PGO_UNSUPPORTED,
                        "unsupported instrumentation profile format version: raw MemProf version "
                        "%" PRIu64 "; the newest that we know is %zu",
                        version, PGO_COUNT(layouts));
    raw->version = (unsigned)version;
    uint64_t start = file->at, size = pgo_read_u64(&header, "size");
    const uint8_t *bytes = pgo_take(file, size, 1, "MemProf dump");
    pgo_cursor dump = pgo_cursor_over(bytes, bytes ? size : 0, file->err);
    dump.origin = start;
    pgo_take(&dump, 3, 8, "header");
    return dump;
}

static pgo_cursor next_list(pgo_cursor *dump, const char *what)
{
    pgo_cursor list = *dump;
    pgo_seek(&list, pgo_read_u64(dump, what), what);
    return list;
}

/* Each has a stack. */
static void expect_contexts(pgo_raw_heap *raw, size_t count, pgo_failure *err)
{
    (void)PGO_RESERVE(&raw->contexts, count, err);
    pgo_map_reserve(&raw->context_numbers, count, err);
    pgo_map_reserve(&raw->stack_numbers, count, err);
}

bool pgo_raw_heap_parse(pgo_raw_heap *raw, pgo_str file, pgo_failure *err)
{
    pgo_cursor rest = pgo_cursor_over(file.data, file.size, err);
    do {
        pgo_cursor dump = take_dump(raw, &rest);
        if (!pgo_ok(err))
            return false;
        const layout *format = &layouts[raw->version - 1];
        raw->field_count = format->field_count;
        raw->has_build_ids = format->has_build_ids;
        pgo_cursor in = next_list(&dump, "segments");
        read_segments(raw, &in, format);
        in = next_list(&dump, "contexts");
        uint64_t count = pgo_read_u64(&in, "number of contexts");
        expect_contexts(raw, pgo_min(count, pgo_cursor_left(&in) / sizeof(pgo_heap_stats)), err);
        for (; count && pgo_ok(err); count--)
            read_context(raw, &in, format);
        in = next_list(&dump, "call stacks");
        for (uint64_t n = pgo_read_u64(&in, "number of call stacks"); n && pgo_ok(err); n--)
            read_stack(raw, &in);
    } while (pgo_cursor_more(&rest));
    return pgo_ok(err);
}

void pgo_raw_heap_free(pgo_raw_heap *raw)
{
    for (size_t i = 0; i < raw->contexts.count; i++)
        free(raw->contexts.items[i].histogram.items);
    free(raw->segments.items);
    free(raw->contexts.items);
    free(raw->stacks.items);
    pgo_map_free(&raw->context_numbers);
    pgo_map_free(&raw->stack_numbers);
}

void pgo_put_segment_build_id(pgo_buffer *out, const pgo_raw_heap_segment *segment)
{
    if (segment->build_id.size)
        pgo_put_hex_bytes(out, segment->build_id);
    else
        pgo_put(out, "<None>");
}
