/* PE images: their headers, sections, build id and COFF symbols. */
#include "binary/container.h"

enum {
    SIGNATURE_OFFSET_AT = 0x3c,
    SECTION_SIZE = 40,
    SYMBOL_SIZE = 18,
    SHORT_NAME_SIZE = 8,
    MAGIC_32_BIT = 0x10b,
    MAGIC_64_BIT = 0x20b,
    DEBUG_DIRECTORY = 6,
    DEBUG_ENTRY_SIZE = 28,
    DEBUG_TYPE_CODEVIEW = 2,
    GUID_SIZE = 16,
    HOLDS_CODE = 0x20,
    IS_DISCARDABLE = 0x2000000,
    TYPE_FUNCTION = 0x20,
};

static pgo_machine machine_of(uint16_t code)
{
    return code == 0x8664   ? PGO_MACHINE_X86_64
           : code == 0x14c  ? PGO_MACHINE_X86
           : code == 0xaa64 ? PGO_MACHINE_AARCH64
                            : PGO_MACHINE_OTHER;
}

/* The string table follows the symbols. */
static pgo_str long_name(const pgo_binary *binary, uint64_t offset, pgo_failure *err)
{
    uint64_t table = binary->symbols_offset + binary->symbols_count * SYMBOL_SIZE;
    return pgo_string_at(binary->file, table + offset, "long name", err);
}

static pgo_str short_name(const uint8_t *field)
{
    return (pgo_str){(const char *)field, strnlen((const char *)field, SHORT_NAME_SIZE)};
}

static void add_section(pgo_binary *binary, const uint8_t *header, pgo_failure *err)
{
    pgo_str name = short_name(header);
    uint64_t name_at;
    if (pgo_str_starts(name, "/") && pgo_str_to_u64(pgo_str_after(name, 1), 10, &name_at))
        name = long_name(binary, name_at, err);
    uint32_t size = pgo_le32(header + 8), distance = pgo_le32(header + 12);
    uint32_t offset = pgo_le32(header + 20), flags = pgo_le32(header + 36);
    /* The size in the file is rounded up, and the size in memory may end in zeros. */
    uint64_t stored = offset ? pgo_min(size, pgo_le32(header + 16)) : 0;
    pgo_section *section = &binary->sections[binary->section_count++];
    *section = (pgo_section){
        .name = name,
        .address = binary->image_base + distance,
        .size = size,
        .stored = pgo_slice(binary->file, offset, stored, "section", err),
        .is_loaded = (flags & HOLDS_CODE) || !(flags & IS_DISCARDABLE),
        .is_code = flags & HOLDS_CODE,
        .is_compressed = pgo_str_starts(name, ".zdebug_"),
    };
    if (section->is_loaded)
        binary->segments[binary->segment_count++] =
            (pgo_segment){section->address, distance, stored, size, section->is_code};
}

static void read_optional_header(pgo_binary *binary, pgo_cursor c)
{
    uint16_t magic = pgo_read_u16(&c, "optional header magic");
    if (magic != MAGIC_32_BIT && magic != MAGIC_64_BIT)
        pgo_failure_set(c.err, PGO_MALFORMED, "unknown magic %#x in the optional header", magic);
    binary->is_64_bit = magic == MAGIC_64_BIT;
    pgo_take(&c, binary->is_64_bit ? 22 : 26, 1, "standard fields");
    binary->image_base = pgo_read_sized(&c, binary->is_64_bit ? 8 : 4, "image base");
}

/* The id is the GUID of a CodeView record, which is where lld points the runtime's __buildid. It is
 * optional, so damage here only costs the id. */
static void find_build_id(pgo_binary *binary, pgo_cursor optional_header)
{
    pgo_failure ignored;
    pgo_failure_clear(&ignored);
    pgo_cursor c = optional_header;
    c.err = &ignored;
    pgo_take(&c, binary->is_64_bit ? 108 : 92, 1, "fixed fields");
    if (pgo_read_u32(&c, "number of directories") <= DEBUG_DIRECTORY)
        return;
    pgo_take(&c, DEBUG_DIRECTORY, 8, "directories");
    pgo_str entries = pgo_binary_data(binary, binary->image_base + pgo_read_u32(&c, "directory"));
    entries.size = pgo_min(entries.size, pgo_read_u32(&c, "directory size"));
    for (size_t at = 0; at + DEBUG_ENTRY_SIZE <= entries.size && !binary->build_id.size;
         at += DEBUG_ENTRY_SIZE) {
        const char *entry = entries.data + at;
        if (pgo_le32(entry + 12) != DEBUG_TYPE_CODEVIEW)
            continue;
        pgo_str record =
            pgo_slice(binary->file, pgo_le32(entry + 24), 4 + GUID_SIZE, "record", &ignored);
        if (pgo_str_starts(record, "RSDS"))
            binary->build_id = pgo_str_after(record, 4);
    }
}

bool pgo_coff_read(pgo_binary *binary, pgo_failure *err)
{
    binary->format = PGO_BINARY_COFF;
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    pgo_seek(&c, SIGNATURE_OFFSET_AT, "DOS header");
    pgo_seek(&c, pgo_read_u32(&c, "offset of the PE signature"), "PE signature");
    const uint8_t *signature = pgo_take(&c, 4, 1, "PE signature");
    if (signature && memcmp(signature, "PE\0\0", 4) != 0)
        return pgo_fail(err, PGO_MALFORMED, "no PE signature at byte %zu", c.at - 4);
    binary->machine = machine_of(pgo_read_u16(&c, "machine"));
    uint16_t count = pgo_read_u16(&c, "number of sections");
    pgo_read_u32(&c, "time stamp");
    binary->symbols_offset = pgo_read_u32(&c, "offset of the symbols");
    uint32_t symbols_count = pgo_read_u32(&c, "number of symbols");
    binary->symbols_count = binary->symbols_offset ? symbols_count : 0;
    uint16_t optional_size = pgo_read_u16(&c, "size of the optional header");
    pgo_read_u16(&c, "characteristics");
    pgo_cursor optional_header = pgo_take_cursor(&c, optional_size, "optional header");
    read_optional_header(binary, optional_header);
    const uint8_t *headers = pgo_take(&c, count, SECTION_SIZE, "section headers");
    binary->sections = PGO_ARENA_NEW(&binary->arena, pgo_section, count, err);
    binary->segments = PGO_ARENA_NEW(&binary->arena, pgo_segment, count, err);
    for (size_t i = 0; headers && i < count && pgo_ok(err); i++)
        add_section(binary, headers + i * SECTION_SIZE, err);
    find_build_id(binary, optional_header);
    return pgo_ok(err);
}

bool pgo_coff_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err)
{
    pgo_str table = pgo_slice(binary->file, binary->symbols_offset,
                              binary->symbols_count * SYMBOL_SIZE, "symbols", err);
    for (size_t at = 0; at < table.size && pgo_ok(err);) {
        const uint8_t *entry = (const uint8_t *)table.data + at;
        at += (1 + (size_t)entry[17]) * SYMBOL_SIZE; /* with its auxiliary entries */
        uint32_t section = pgo_le16(entry + 12) - 1U;
        if (section >= binary->section_count || !binary->sections[section].is_loaded)
            continue;
        pgo_symbol symbol = {
            .address = binary->sections[section].address + pgo_le32(entry + 8),
            .name =
                pgo_le32(entry) ? short_name(entry) : long_name(binary, pgo_le32(entry + 4), err),
            .section = section,
            .is_function = (pgo_le16(entry + 14) & 0xf0) == TYPE_FUNCTION,
        };
        if (!PGO_PUSH(symbols, err, symbol))
            return false;
    }
    return pgo_ok(err);
}
