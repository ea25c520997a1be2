/* Correlation through sections. They hold the records and names that a raw profile would, with the
 * addresses of the linked file for pointers. */
#include "instr/correlate/correlation.h"
#include "instr/raw/format.h"

enum { FIRST_RAW_VERSION = 9 }; /* that has this mode */

typedef struct reader {
    pgo_correlation *correlation;
    const pgo_binary *binary;
    const pgo_section *bitmaps; /* or NULL */
    pgo_str records;
    pgo_embedded_names names;
    pgo_raw_header layout;
    pgo_error *err;
} reader;

static uint32_t bitmap_size_of(const reader *r, const uint8_t *record)
{
    return pgo_load32(record + r->layout.bitmap_size_at, r->layout.big_endian);
}

/* The last record may lack the padding at its end. */
static const uint8_t *record_at(const reader *r, size_t offset)
{
    bool is_whole = offset + r->layout.bitmap_size_at + 4 <= r->records.size;
    return is_whole ? (const uint8_t *)r->records.data + offset : NULL;
}

static pgo_name *name_of(reader *r, const uint8_t *record)
{
    return pgo_name_section_find(&r->names.section, pgo_load64(record, r->layout.big_endian),
                                 r->err);
}

/* How well the records read under a layout. */
typedef struct fit {
    size_t sound_bytes; /* up to the first record with no name, no counters or too large a bitmap */
    uint64_t bitmap_bytes;
} fit;

static fit try_layout(reader *r, unsigned version)
{
    r->layout = (pgo_raw_header){.version = version,
                                 .pointer_size = r->binary->is_64_bit ? 8 : 4,
                                 .big_endian = r->binary->is_big_endian};
    pgo_raw_describe_records(&r->layout);
    fit result = {0};
    for (const uint8_t *record; (record = record_at(r, result.sound_bytes));) {
        if (!name_of(r, record) || !pgo_le32(record + r->layout.counter_count_at) ||
            bitmap_size_of(r, record) > (r->bitmaps ? r->bitmaps->size : 0))
            break;
        result.bitmap_bytes += bitmap_size_of(r, record);
        result.sound_bytes = pgo_min(result.sound_bytes + r->layout.record_size, r->records.size);
    }
    return result;
}

/* The sections do not say which version laid them out, and the symbol that does may be stripped.
 * Versions 9 and 10 differ only in where the bitmap's size is: the other place holds zero. */
static bool choose_layout(reader *r)
{
    fit best = try_layout(r, PGO_NEWEST_RAW_VERSION);
    pgo_raw_header layout = r->layout;
    for (unsigned version = PGO_NEWEST_RAW_VERSION - 1; version >= FIRST_RAW_VERSION; version--) {
        fit next = try_layout(r, version);
        if (next.sound_bytes > best.sound_bytes ||
            (next.sound_bytes == best.sound_bytes && next.bitmap_bytes > best.bitmap_bytes)) {
            best = next;
            layout = r->layout;
        }
    }
    r->layout = layout;
    if (best.sound_bytes == r->records.size)
        return pgo_ok(r->err);
    return pgo_fail(r->err, PGO_MALFORMED,
                    PGO_UNABLE "the record at byte %zu of its coverage data fits no raw version "
                               "from %d to %d; the file is damaged, mixes the objects of several "
                               "compilers, or needs a newer pgokit",
                    r->binary->path, best.sound_bytes, FIRST_RAW_VERSION, PGO_NEWEST_RAW_VERSION);
}

static void add_record(reader *r, const uint8_t *record, size_t offset)
{
    pgo_correlation *c = r->correlation;
    const pgo_raw_header *layout = &r->layout;
    const pgo_name *name = name_of(r, record);
    uint64_t counters = pgo_raw_pointer(layout, record + 16);
    if (counters - c->counters_start >= c->counters_size) {
        pgo_correlation_warn(c, r->err,
                             "CounterPtr out of range for function: Actual=0x%" PRIx64
                             " Expected=[0x%" PRIx64 ", 0x%" PRIx64 ") at data offset=0x%zx",
                             counters, c->counters_start, c->counters_start + c->counters_size,
                             offset);
        return;
    }
    pgo_correlated_function function = {
        .name = pgo_name_str(name),
        .md5 = name->md5,
        .hash = pgo_load64(record + 8, layout->big_endian),
        .address = pgo_raw_pointer(layout, record + layout->function_pointer_at),
        .counters_offset = counters - c->counters_start,
        .counter_count = pgo_load32(record + layout->counter_count_at, layout->big_endian),
    };
    uint64_t bitmap = pgo_raw_pointer(layout, record + layout->bitmap_pointer_at);
    if (r->bitmaps && bitmap - r->bitmaps->address < r->bitmaps->size) {
        function.bitmap_offset = bitmap - pgo_correlation_start(r->binary, r->bitmaps);
        function.bitmap_size = bitmap_size_of(r, record);
    }
    pgo_correlation_add(c, function, r->err);
}

static void read_records(reader *r, pgo_str names, pgo_arena *arena)
{
    if (!pgo_embedded_names_read(&r->names, names, r->records.size / 64, arena, r->err))
        pgo_error_within(r->err, PGO_UNABLE "its section of names", r->binary->path);
    else
        choose_layout(r);
    const uint8_t *record;
    for (size_t at = 0; pgo_ok(r->err) && (record = record_at(r, at)); at += r->layout.record_size)
        add_record(r, record, at);
    pgo_embedded_names_free(&r->names);
}

bool pgo_correlate_sections(pgo_correlation *correlation, const pgo_binary *binary, pgo_error *err)
{
    static const char remedy[] = "build with -mllvm -profile-correlate=binary, and give the "
                                 "program as it was before stripping";
    const pgo_section *records = pgo_correlation_section(binary, PGO_UNLOADED_RECORDS, remedy, err);
    const pgo_section *names = pgo_correlation_section(binary, PGO_UNLOADED_NAMES, remedy, err);
    pgo_arena arena = {0};
    reader r = {.correlation = correlation,
                .binary = binary,
                .bitmaps = pgo_embedded_section(binary, PGO_EMBEDDED_BITMAPS),
                .records = pgo_section_content(binary, records, &arena, err),
                .err = err};
    pgo_str name_bytes = pgo_section_content(binary, names, &arena, err);
    if (pgo_ok(err))
        read_records(&r, name_bytes, &arena);
    pgo_arena_free(&arena);
    return pgo_ok(err);
}
