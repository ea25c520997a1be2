#include "perf/data/layout.h"

#include "perf/data/scale.h"

enum { MAX_ATTRS = 1 << 16 };

/* The bit fields of perf_event_attr that we read, by their places. */
enum { FLAGS_AT = 40, SAMPLE_ID_ALL = 18, EXCLUDE_CALLCHAIN_USER = 22, DEFER_CALLCHAIN = 38 };

/* Attributes have grown with the kernel. A field that is too new for the file is 0. */
static uint64_t attr_field(const pgo_cursor *attr, size_t at)
{
    return at + 8 <= pgo_cursor_left(attr)
               ? pgo_load64(attr->data + attr->at + at, attr->big_endian)
               : 0;
}

/* Big-endian compilers fill bit fields from the top. */
static bool attr_flag(const pgo_cursor *attr, unsigned bit)
{
    return attr_field(attr, FLAGS_AT) >> (attr->big_endian ? 63 - bit : bit) & 1;
}

static bool is_software_event(const pgo_cursor *attr)
{
    return pgo_load32(attr->data + attr->at, attr->big_endian) == PERF_TYPE_SOFTWARE;
}

/* The first event with branches speaks for the recording. */
static void note_branches(pgo_perf_layout *layout, const pgo_perf_attr *attr,
                          const pgo_cursor *bytes)
{
    const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
                           PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
                           PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;
    bool has_stacks = attr->fields & PERF_SAMPLE_CALLCHAIN;
    layout->has_branches = true;
    layout->has_software_branches = is_software_event(bytes);
    layout->has_some_branches =
        (attr->branch_type & kinds) && !(attr->branch_type & PERF_SAMPLE_BRANCH_ANY);
    layout->has_deferred_stacks =
        has_stacks && !layout->is_for_kernel &&
        (attr_flag(bytes, EXCLUDE_CALLCHAIN_USER) || attr_flag(bytes, DEFER_CALLCHAIN));
    layout->is_hybrid = has_stacks && !layout->has_deferred_stacks;
}

static bool add_attr(pgo_perf_layout *layout, const pgo_cursor *bytes, pgo_cursor *ids)
{
    pgo_failure *err = bytes->err;
    if (pgo_cursor_left(bytes) < PERF_ATTR_SIZE_VER0 || layout->attrs.count == MAX_ATTRS)
        return pgo_fail(err, PGO_MALFORMED,
                        "byte %" PRIu64 ": event %zu is too short, or one too many; record again",
                        pgo_cursor_offset(bytes), layout->attrs.count);
    pgo_perf_attr attr = {
        .fields = attr_field(bytes, offsetof(struct perf_event_attr, sample_type)),
        .read_format = attr_field(bytes, offsetof(struct perf_event_attr, read_format)),
        .branch_type = attr_field(bytes, offsetof(struct perf_event_attr, branch_sample_type)),
        .is_software = pgo_load32(bytes->data + bytes->at, bytes->big_endian) == PERF_TYPE_SOFTWARE,
        .has_trailer = attr_flag(bytes, SAMPLE_ID_ALL),
    };
    while (pgo_cursor_left(ids) >= 8 && pgo_ok(err)) {
        uint64_t *place = pgo_map_insert(&layout->attr_by_id, pgo_read_u64(ids, "event id"), err);
        if (place)
            *place = layout->attrs.count;
    }
    if (layout->attrs.count == 0)
        layout->is_by_timer = is_software_event(bytes);
    if (pgo_perf_has_branches(&attr) && !layout->has_branches)
        note_branches(layout, &attr, bytes);
    layout->is_scaled =
        attr_field(bytes, offsetof(struct perf_event_attr, config2)) == PGO_PERF_SCALE_MARK;
    layout->is_timed = (layout->is_timed || layout->attrs.count == 0) && attr.has_trailer &&
                       (attr.fields & PERF_SAMPLE_TIME);
    return pgo_ok(err) && PGO_PUSH(&layout->attrs, err, attr);
}

bool pgo_perf_read_attr(pgo_perf_layout *layout, pgo_cursor *body)
{
    pgo_cursor start = *body;
    pgo_read_u32(&start, "event type");
    uint32_t size = pgo_read_u32(&start, "size of an event");
    pgo_cursor attr = pgo_take_cursor(body, size ? size : PERF_ATTR_SIZE_VER0, "event");
    return pgo_ok(body->err) && add_attr(layout, &attr, body);
}

bool pgo_perf_read_build_id(pgo_spaces *spaces, uint16_t misc, pgo_cursor *body)
{
    enum { ID_SIZE = 20, ID_FIELD_SIZE = 24 };
    pgo_read_u32(body, "pid");
    const uint8_t *id = pgo_take(body, 1, ID_FIELD_SIZE, "build id");
    pgo_str path = pgo_read_string(body, "path of a build id");
    if (!id || !pgo_ok(body->err))
        return false;
    size_t size = misc & PGO_PERF_BUILD_ID_HAS_SIZE ? pgo_min(id[ID_SIZE], ID_SIZE) : ID_SIZE;
    pgo_fingerprint fingerprint = pgo_fingerprint_of_id((pgo_str){(const char *)id, size});
    /* The kernel's mmap event adds the name of a symbol. */
    static const char *const kernels[] = {"[kernel.kallsyms]_text", "[kernel.kallsyms]_stext"};
    size_t aliases = pgo_str_is(path, "[kernel.kallsyms]") ? PGO_COUNT(kernels) : 0;
    for (size_t i = 0; i <= aliases; i++)
        pgo_spaces_announce(spaces, i ? pgo_str_of(kernels[i - 1]) : path, fingerprint, body->err);
    return pgo_ok(body->err);
}

static pgo_perf_section read_section(pgo_cursor *c, const char *what)
{
    uint64_t offset = pgo_read_u64(c, what);
    return (pgo_perf_section){offset, pgo_read_u64(c, what)};
}

/* A cursor over an owned copy; empty on failure. */
static pgo_cursor fetch(pgo_reading *reading, const pgo_perf_layout *layout,
                        pgo_perf_section section, const char *what, pgo_failure *err)
{
    const uint8_t *data =
        pgo_ok(err) ? pgo_stream_fetch(&reading->stream, section.offset, section.size, what, err)
                    : NULL;
    return (pgo_cursor){data, 0, data ? section.size : 0, section.offset, layout->is_big_endian,
                        err};
}

static bool read_attrs(pgo_reading *reading, pgo_perf_layout *layout, pgo_perf_section section,
                       uint64_t entry_size, pgo_failure *err)
{
    pgo_cursor table = fetch(reading, layout, section, "table of events", err);
    while (pgo_cursor_more(&table)) {
        pgo_cursor attr = pgo_take_cursor(&table, entry_size - sizeof section, "event");
        pgo_cursor ids =
            fetch(reading, layout, read_section(&table, "event ids"), "event ids", err);
        if (pgo_ok(err))
            add_attr(layout, &attr, &ids);
        free((void *)ids.data);
    }
    free((void *)table.data);
    return pgo_ok(err);
}

static bool read_build_ids(pgo_reading *reading, const pgo_perf_layout *layout, uint64_t features,
                           pgo_failure *err)
{
    const uint64_t bit = 1 << PGO_PERF_FEATURE_BUILD_ID, entry_size = sizeof(pgo_perf_section);
    if (!(features & bit))
        return true;
    uint64_t at =
        layout->data_end + entry_size * (uint64_t)__builtin_popcountll(features & (bit - 1));
    pgo_cursor entry = fetch(reading, layout, (pgo_perf_section){at, entry_size}, "sections", err);
    pgo_cursor table = fetch(reading, layout, read_section(&entry, "sections"), "build ids", err);
    while (pgo_cursor_more(&table)) {
        pgo_read_u32(&table, "build id");
        uint16_t misc = pgo_read_u16(&table, "build id"), size = pgo_read_u16(&table, "build id");
        pgo_cursor body = pgo_take_cursor(&table, (uint16_t)(size - 8), "build id");
        if (!pgo_perf_is_of_guest(misc))
            pgo_perf_read_build_id(reading->spaces, misc, &body);
    }
    free((void *)entry.data);
    free((void *)table.data);
    return pgo_ok(err);
}

bool pgo_perf_read_header(pgo_reading *reading, pgo_perf_layout *layout, pgo_failure *err)
{
    pgo_stream *stream = &reading->stream;
    pgo_str head = pgo_stream_peek(stream, sizeof(pgo_perf_file_header), err);
    pgo_cursor c = pgo_cursor_over(head.data, head.size, err);
    c.big_endian = layout->is_big_endian = pgo_read_u64(&c, "magic") != PGO_PERF_MAGIC;
    layout->data_end = UINT64_MAX;
    uint64_t size = pgo_read_u64(&c, "header");
    if (size == PGO_PERF_PIPE_HEADER_SIZE)
        return pgo_stream_skip(stream, size, err);
    uint64_t attr_size = pgo_read_u64(&c, "header");
    pgo_perf_section attrs = read_section(&c, "header"), data = read_section(&c, "header");
    read_section(&c, "header");
    uint64_t features = size > c.at ? pgo_read_u64(&c, "header") : 0;
    if (!pgo_ok(err))
        return false;
    if (features >> PGO_PERF_FEATURE_DIRECTORY & 1)
        return pgo_fail(
            err, PGO_UNSUPPORTED,
            "the samples are in the other files of its directory, " PGO_DIRECTORY_REMEDY);
    /* A recorder fills in the size last of all, and perf announces its sections from the start. */
    layout->is_unfinished = data.size == 0;
    if (data.size)
        layout->data_end = pgo_add_saturating(data.offset, data.size);
    if (stream->is_file && data.size && layout->data_end > stream->size)
        return pgo_fail(err, PGO_TRUNCATED,
                        "truncated: the records should end at byte %" PRIu64
                        ", and the file has %" PRIu64 "; copy or record it again",
                        layout->data_end, stream->size);
    /* Build ids come after the records, so a pipe has them too late. */
    if (!read_attrs(reading, layout, attrs, attr_size, err) ||
        (stream->is_file && data.size && !read_build_ids(reading, layout, features, err)))
        return false;
    return pgo_stream_skip(stream, data.offset, err) ||
           pgo_fail(err, PGO_TRUNCATED,
                    "truncated before the first record; copy or record it again");
}

void pgo_perf_layout_free(pgo_perf_layout *layout)
{
    free(layout->attrs.items);
    pgo_map_free(&layout->attr_by_id);
}
