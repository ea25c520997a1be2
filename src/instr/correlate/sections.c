/* Correlation through sections. They hold the records and names that a raw profile would, with the
 * addresses of the linked file for pointers. The sections of ordinary objects are read alike; their
 * pointers count from the record. */
#include "instr/correlate/correlation.h"
#include "instr/raw/format.h"

/* The first raw versions that have the binary mode, and any correlation. */
enum { FIRST_UNLOADED_VERSION = 9, FIRST_ORDINARY_VERSION = 8 };

typedef struct reader {
    pgo_correlation *correlation;
    const pgo_binary *binary;
    uint64_t bitmap_room;      /* that no bitmap can exceed */
    const pgo_section *loaded; /* the records' section if they are ordinary; else NULL */
    pgo_str records;
    pgo_embedded_names names;
    pgo_raw_header layout;
    pgo_failure *err;
} reader;

static uint32_t bitmap_size_of(const reader *r, const uint8_t *record)
{
    return pgo_raw_decode_shape(&r->layout, record).bitmap_bytes;
}

/* The last record may lack the padding at its end. */
static const uint8_t *record_at(const reader *r, size_t offset)
{
    unsigned size = r->layout.bitmap_size_at ? r->layout.bitmap_size_at + 4 : r->layout.record_size;
    bool is_whole = offset + size <= r->records.size;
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

/* Reads the records as those of `version`. Under a wrong size, the second record starts at a wrong
 * place, and what stands there is not the MD5 of a name. */
static fit try_layout(reader *r, unsigned version)
{
    r->layout = (pgo_raw_header){.version = version,
                                 .pointer_size = r->binary->is_64_bit ? 8 : 4,
                                 .big_endian = r->binary->is_big_endian};
    pgo_raw_describe_records(&r->layout);
    fit result = {0};
    for (const uint8_t *record; (record = record_at(r, result.sound_bytes));) {
        if (!name_of(r, record))
            break;
        if (!pgo_le32(record + r->layout.counter_count_at))
            break;
        if (bitmap_size_of(r, record) > r->bitmap_room)
            break;
        result.bitmap_bytes += bitmap_size_of(r, record);
        result.sound_bytes = pgo_min(result.sound_bytes + r->layout.record_size, r->records.size);
    }
    return result;
}

static bool fits_better(fit a, fit b)
{
    if (a.sound_bytes != b.sound_bytes)
        return a.sound_bytes > b.sound_bytes;
    return a.bitmap_bytes > b.bitmap_bytes;
}

/* The sections do not say which version laid them out, and the symbol that does may be stripped.
 * Versions 9 and 10 differ only in where the bitmap's size is: the other place holds zero. */
static bool choose_layout(reader *r)
{
    unsigned oldest = r->loaded ? FIRST_ORDINARY_VERSION : FIRST_UNLOADED_VERSION;
    fit best = try_layout(r, pgo_newest_raw_version);
    pgo_raw_header layout = r->layout;
    for (unsigned version = pgo_newest_raw_version - 1; version >= oldest; version--) {
        fit next = try_layout(r, version);
        if (fits_better(next, best)) {
            best = next;
            layout = r->layout;
        }
    }
    r->layout = layout;
    if (!pgo_ok(r->err))
        return false;
    if (best.sound_bytes == r->records.size)
        return true;
    pgo_correlation_failure(
        r->err, r->binary->path, PGO_MALFORMED,
        "the record at byte %zu of its coverage data fits no raw version from %u to %u",
        best.sound_bytes, oldest, pgo_newest_raw_version);
    pgo_failure_advise(
        r->err,
        "the file is damaged, mixes the objects of several compilers, or needs a newer pgokit");
    return false;
}

/* The address that the pointer `at` bytes into the record at `offset` stands for. */
static uint64_t address_at(const reader *r, size_t offset, size_t at)
{
    uint64_t address = pgo_raw_pointer(&r->layout, (const uint8_t *)r->records.data + offset + at);
    if (r->loaded)
        address += r->loaded->address + offset;
    return r->binary->is_64_bit ? address : (uint32_t)address;
}

static void add_record(reader *r, const uint8_t *record, size_t offset)
{
    pgo_correlation *c = r->correlation;
    const pgo_raw_header *layout = &r->layout;
    const pgo_name *name = name_of(r, record);
    uint64_t counters = address_at(r, offset, PGO_RAW_COUNTER_POINTER_AT);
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
        .shape = pgo_raw_decode_shape(layout, record),
        .position = (uint32_t)(offset / layout->record_size),
    };
    if (function.shape.bitmap_bytes)
        function.bitmap_offset = address_at(r, offset, layout->bitmap_pointer_at);
    if (r->loaded) {
        function.name = pgo_arena_copy(&c->arena, function.name, r->err);
        (void)PGO_PUSH(&c->program.ordinary, r->err, function);
        return;
    }
    /* The runtime finds values through the records, so it never has those of these functions. */
    memset(function.shape.sites, 0, sizeof function.shape.sites);
    pgo_correlation_add(c, function, r->err);
}

static void read_records(reader *r, pgo_str names, pgo_arena *arena)
{
    if (pgo_embedded_names_read(&r->names, names, r->records.size / 64, arena, r->err)) {
        choose_layout(r);
    } else {
        r->err->heading = PGO_CANNOT_CORRELATE;
        pgo_failure_at(r->err, "its section of names");
        pgo_failure_in(r->err, r->binary->path);
    }
    const uint8_t *record;
    for (size_t at = 0; pgo_ok(r->err) && (record = record_at(r, at)); at += r->layout.record_size)
        add_record(r, record, at);
    pgo_embedded_names_free(&r->names);
}

/* On Windows the bitmaps may have been merged into another section. */
static uint64_t bitmap_room(const pgo_binary *binary)
{
    const pgo_section *bitmaps = pgo_embedded_section(binary, PGO_EMBEDDED_BITMAPS);
    if (!bitmaps && binary->format == PGO_BINARY_COFF)
        bitmaps = pgo_binary_section(binary, ".data");
    return bitmaps ? bitmaps->size : 0;
}

static bool read_sections(pgo_correlation *correlation, const pgo_binary *binary,
                          const pgo_section *records, const pgo_section *names, bool are_ordinary,
                          pgo_failure *err)
{
    pgo_arena arena = {0};
    reader r = {.correlation = correlation,
                .binary = binary,
                .bitmap_room = bitmap_room(binary),
                .loaded = are_ordinary ? records : NULL,
                .records = pgo_section_content(binary, records, &arena, err),
                .err = err};
    pgo_str name_bytes = pgo_section_content(binary, names, &arena, err);
    if (pgo_ok(err))
        read_records(&r, name_bytes, &arena);
    pgo_arena_free(&arena);
    return pgo_ok(err);
}

bool pgo_correlate_sections(pgo_correlation *correlation, const pgo_binary *binary,
                            pgo_failure *err)
{
    static const char remedy[] = "build with -mllvm -profile-correlate=binary, and give the "
                                 "program as it was before stripping";
    const pgo_section *records = pgo_correlation_section(binary, PGO_UNLOADED_RECORDS, remedy, err);
    const pgo_section *names = pgo_correlation_section(binary, PGO_UNLOADED_NAMES, remedy, err);
    return read_sections(correlation, binary, records, names, false, err);
}

bool pgo_correlate_ordinary(pgo_correlation *correlation, const pgo_binary *binary,
                            pgo_failure *err)
{
    const pgo_section *names = pgo_embedded_section(binary, PGO_EMBEDDED_NAMES);
    correlation->program.names_address = names ? names->address : 0;
    return read_sections(correlation, binary, pgo_embedded_section(binary, PGO_EMBEDDED_RECORDS),
                         names, true, err);
}
