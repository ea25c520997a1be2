#include "binary/containers/coff.h"

#include "binary/architecture.h"
#include "binary/fields.h"

enum {
    SIGNATURE_OFFSET_AT = 0x3c,
    SMALLEST_IMAGE = 52,
    HEADER_SIZE = 20,
    OPTIONAL_SIZE_AT = 16,
    BIG_HEADER_SIZE = 56,
    BIG_CLASS_AT = 12,
    SECTION_SIZE = 40,
    SYMBOL_SIZE = 18,
    BIG_SYMBOL_SIZE = 20,
    SHORT_NAME_SIZE = 8,
    MAGIC_32_BIT = 0x10b,
    MAGIC_64_BIT = 0x20b,
    DEBUG_DIRECTORY = 6,
    DEBUG_ENTRY_SIZE = 28,
    DEBUG_TYPE_CODEVIEW = 2,
    GUID_SIZE = 16,
    HOLDS_CODE = 0x20,
    IS_NOT_LINKED = 0x800,
    IS_DISCARDABLE = 0x2000000,
    TYPE_FUNCTION = 0x20,
};

/* Other things start with the same four bytes, such as the members of an import library. */
static bool is_big_object(pgo_str head)
{
    static const char class_id[] =
        "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
    return head.size >= BIG_HEADER_SIZE && pgo_le32(head.data) == 0xffff0000 &&
           memcmp(head.data + BIG_CLASS_AT, class_id, GUID_SIZE) == 0;
}

bool pgo_coff_recognize(pgo_str head)
{
    if (pgo_str_starts(head, "MZ"))
        return head.size >= SMALLEST_IMAGE;
    if (is_big_object(head))
        return true;
    /* An object has no magic, but starts with its machine and has no optional header. */
    return head.size >= HEADER_SIZE && pgo_coff_pointer_size(pgo_le16(head.data)) &&
           pgo_le16(head.data + OPTIONAL_SIZE_AT) == 0;
}

/* The string table follows the symbols. */
static pgo_str long_name(const pgo_binary *binary, uint64_t offset, pgo_failure *err)
{
    return pgo_string_at(binary->file, binary->tables.names_offset + offset, "long name", err);
}

static bool decode_base64(pgo_str text, uint64_t *value)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    *value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = strchr(digits, text.data[i]);
        if (!digit)
            return false;
        *value = *value * 64 + (uint64_t)(digit - digits);
    }
    return true;
}

/* A long name is "/" and its offset in decimal, or past seven digits, "//" and that in base 64. */
static pgo_str section_name(const pgo_binary *binary, const uint8_t *header, pgo_failure *err)
{
    pgo_str name = pgo_padded_name(header, SHORT_NAME_SIZE);
    uint64_t offset;
    if (pgo_str_starts(name, "//") && decode_base64(pgo_str_after(name, 2), &offset))
        return long_name(binary, offset, err);
    if (pgo_str_starts(name, "/") && pgo_str_to_u64(pgo_str_after(name, 1), 10, &offset))
        return long_name(binary, offset, err);
    return name;
}

static void add_section(pgo_binary *binary, const uint8_t *header, pgo_failure *err)
{
    pgo_str name = section_name(binary, header, err);
    uint32_t size = pgo_le32(header + 8), distance = pgo_le32(header + 12);
    uint32_t size_in_file = pgo_le32(header + 16), offset = pgo_le32(header + 20);
    uint32_t flags = pgo_le32(header + 36);
    /* In an image the size in the file is rounded up, and the size in memory may end in zeros. An
     * object has only the first. */
    if (binary->is_relocatable)
        size = size_in_file;
    uint64_t stored = offset ? pgo_min(size, size_in_file) : 0;
    pgo_section *section = &binary->sections[binary->section_count++];
    *section = (pgo_section){
        .name = name,
        .address = binary->image_base + distance,
        .size = size,
        .stored = pgo_slice(binary->file, offset, stored, "section", err),
        .is_loaded = (flags & HOLDS_CODE) || !(flags & (IS_DISCARDABLE | IS_NOT_LINKED)),
        .is_code = flags & HOLDS_CODE,
        .is_compressed = pgo_str_starts(name, ".zdebug_"),
    };
    if (section->is_loaded && !binary->is_relocatable)
        binary->segments[binary->segment_count++] =
            (pgo_segment){section->address, distance, stored, size, section->is_code};
}

static bool read_sections(pgo_binary *binary, pgo_cursor *c, uint32_t count)
{
    const uint8_t *headers = pgo_take(c, count, SECTION_SIZE, "section headers");
    if (!headers)
        return false;
    binary->sections = PGO_ARENA_NEW(&binary->arena, pgo_section, count, c->err);
    if (!binary->is_relocatable)
        binary->segments = PGO_ARENA_NEW(&binary->arena, pgo_segment, count, c->err);
    for (size_t i = 0; i < count && pgo_ok(c->err); i++)
        add_section(binary, headers + i * SECTION_SIZE, c->err);
    return pgo_ok(c->err);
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

static void read_machine(pgo_binary *binary, pgo_cursor *c)
{
    uint16_t machine = pgo_read_u16(c, "machine");
    binary->is_64_bit = pgo_coff_pointer_size(machine) == 8;
    pgo_binary_set_architecture(binary, machine);
}

static void locate_symbols(pgo_binary *binary, pgo_cursor *c, unsigned symbol_size)
{
    uint64_t offset = pgo_read_u32(c, "offset of the symbols");
    uint64_t count = pgo_read_u32(c, "number of symbols");
    if (offset == 0)
        count = 0;
    binary->tables.symbols_offset = offset;
    binary->tables.symbol_count = count;
    binary->tables.symbol_size = symbol_size;
    binary->tables.names_offset = offset + count * symbol_size;
}

static bool read_big_object(pgo_binary *binary, pgo_cursor *c)
{
    pgo_take(c, 6, 1, "signature and version");
    read_machine(binary, c);
    pgo_take(c, 4 + GUID_SIZE + 16, 1, "time stamp, class and unused fields");
    uint32_t count = pgo_read_u32(c, "number of sections");
    locate_symbols(binary, c, BIG_SYMBOL_SIZE);
    return read_sections(binary, c, count);
}

static bool pass_dos_stub(pgo_cursor *c)
{
    pgo_seek(c, SIGNATURE_OFFSET_AT, "DOS header");
    pgo_seek(c, pgo_read_u32(c, "offset of the PE signature"), "PE signature");
    const uint8_t *signature = pgo_take(c, 4, 1, "PE signature");
    if (signature && memcmp(signature, "PE\0\0", 4) != 0)
        return pgo_fail(c->err, PGO_MALFORMED, "no PE signature at byte %zu", c->at - 4);
    return pgo_ok(c->err);
}

bool pgo_coff_read(pgo_binary *binary, pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    binary->is_relocatable = !pgo_str_starts(binary->file, "MZ");
    if (is_big_object(binary->file))
        return read_big_object(binary, &c);
    if (!binary->is_relocatable && !pass_dos_stub(&c))
        return false;
    read_machine(binary, &c);
    uint16_t count = pgo_read_u16(&c, "number of sections");
    pgo_read_u32(&c, "time stamp");
    locate_symbols(binary, &c, SYMBOL_SIZE);
    uint16_t optional_size = pgo_read_u16(&c, "size of the optional header");
    pgo_read_u16(&c, "characteristics");
    if (binary->is_relocatable)
        return read_sections(binary, &c, count);

    pgo_cursor optional_header = pgo_take_cursor(&c, optional_size, "optional header");
    read_optional_header(binary, optional_header);
    if (!read_sections(binary, &c, count))
        return false;
    find_build_id(binary, optional_header);
    return true;
}

bool pgo_coff_lay_out(pgo_binary *binary, pgo_failure *err)
{
    uint64_t address = PGO_MODULE_BASE;
    for (size_t i = 0; i < binary->section_count; i++) {
        binary->sections[i].address = address;
        address += binary->sections[i].size;
    }
    return pgo_ok(err);
}

/* A name or where it is, a value, a section number of 2 bytes (4 in a big object), a type, a class,
 * and the number of auxiliary entries that follow. */
bool pgo_coff_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err)
{
    size_t size = binary->tables.symbol_size;
    pgo_str table = pgo_slice(binary->file, binary->tables.symbols_offset,
                              binary->tables.symbol_count * size, "symbols", err);
    for (size_t at = 0; at < table.size && pgo_ok(err);) {
        const uint8_t *entry = (const uint8_t *)table.data + at;
        at += (1 + (size_t)entry[size - 1]) * size;
        uint32_t number = size == SYMBOL_SIZE ? pgo_le16(entry + 12) : pgo_le32(entry + 12);
        uint32_t section = number - 1;
        if (section >= binary->section_count || !binary->sections[section].is_loaded)
            continue;
        pgo_symbol symbol = {
            .address = binary->sections[section].address + pgo_le32(entry + 8),
            .name = pgo_padded_name(entry, SHORT_NAME_SIZE),
            .section = section,
            .is_function = (pgo_le16(entry + size - 4) & 0xf0) == TYPE_FUNCTION,
        };
        if (pgo_le32(entry) == 0)
            symbol.name = long_name(binary, pgo_le32(entry + 4), err);
        if (!PGO_PUSH(symbols, err, symbol))
            return false;
    }
    return pgo_ok(err);
}
