#include "binary/containers/mach_o.h"

#include "binary/architecture.h"
#include "binary/containers/mach_o_fixups.h"
#include "binary/fields.h"

static const uint32_t magic_32_bit = 0xfeedface, magic_64_bit = 0xfeedfacf;

enum { FILE_OBJECT = 1, FILE_EXECUTABLE = 2, FILE_LIBRARY_STUB = 9, FILE_DSYM = 10 };
enum { FLAG_POSITION_INDEPENDENT = 0x200000 };

enum {
    COMMAND_SEGMENT_32 = 0x1,
    COMMAND_SYMBOLS = 0x2,
    COMMAND_SEGMENT_64 = 0x19,
    COMMAND_UUID = 0x1b,
    COMMAND_CHAINED_FIXUPS = 0x34,
    COMMAND_MASK = 0x7fffffff, /* the top bit says that the loader must know the command */
    COMMAND_HEADER_SIZE = 8,
};

enum { NAME_SIZE = 16, UUID_SIZE = 16, MAY_EXECUTE = 4 };

enum {
    SECTION_TYPE_MASK = 0xff,
    SECTION_ZEROS = 0x1,
    SECTION_LARGE_ZEROS = 0xc,
    SECTION_THREAD_ZEROS = 0x12,
    SECTION_HAS_CODE = 0x400,
    SECTION_IS_DEBUG = 0x2000000,
};
static const uint32_t section_is_only_code = 0x80000000;

enum { SYMBOL_STAB_MASK = 0xe0, SYMBOL_TYPE_MASK = 0x0e, SYMBOL_IN_SECTION = 0x0e };

typedef struct reader {
    pgo_binary *binary;
    uint32_t file_type;
    PGO_VEC(pgo_segment) segments;
    PGO_VEC(pgo_section) sections;
} reader;

static bool is_magic(uint32_t word)
{
    return word == magic_32_bit || word == magic_64_bit;
}

bool pgo_mach_o_recognize(pgo_str head)
{
    if (head.size < 4)
        return false;
    return is_magic(pgo_load32(head.data, false)) || is_magic(pgo_load32(head.data, true));
}

static pgo_str read_name(pgo_cursor *c, const char *what)
{
    return pgo_padded_name(pgo_take(c, NAME_SIZE, 1, what), NAME_SIZE);
}

static bool has_bytes(const reader *r, const pgo_segment *segment, uint32_t offset, uint32_t flags)
{
    uint32_t type = flags & SECTION_TYPE_MASK;
    if (type == SECTION_ZEROS || type == SECTION_LARGE_ZEROS || type == SECTION_THREAD_ZEROS)
        return false;
    /* These keep the program's headers, whose offsets may be stale. */
    if (r->file_type == FILE_DSYM || r->file_type == FILE_LIBRARY_STUB)
        return offset != 0 && offset - segment->offset < segment->file_size;
    return offset != 0;
}

static void read_section(reader *r, pgo_cursor *c, const pgo_segment *segment)
{
    const pgo_binary *binary = r->binary;
    pgo_section section = {.name = read_name(c, "section name"), .stored = {"", 0}};
    pgo_str segment_name = read_name(c, "segment name");
    section.address = pgo_read_word(binary, c, "section address");
    section.size = pgo_read_word(binary, c, "section size");
    uint32_t offset = pgo_read_u32(c, "section offset");
    pgo_take(c, 3, 4, "alignment and relocations");
    uint32_t flags = pgo_read_u32(c, "section flags");
    pgo_take(c, binary->is_64_bit ? 3 : 2, 4, "reserved fields");

    section.is_loaded = !(flags & SECTION_IS_DEBUG) && !pgo_str_is(segment_name, "__DWARF");
    section.is_code = flags & (SECTION_HAS_CODE | section_is_only_code);
    if (has_bytes(r, segment, offset, flags))
        section.stored = pgo_slice(binary->file, offset, section.size, "section", c->err);
    (void)PGO_PUSH(&r->sections, c->err, section);
}

static void read_segment(reader *r, pgo_cursor *c)
{
    pgo_binary *binary = r->binary;
    pgo_str name = read_name(c, "segment name");
    pgo_segment segment;
    segment.address = pgo_read_word(binary, c, "segment address");
    segment.memory_size = pgo_read_word(binary, c, "segment size in memory");
    segment.offset = pgo_read_word(binary, c, "segment offset");
    segment.file_size = pgo_read_word(binary, c, "segment size in the file");
    pgo_read_u32(c, "greatest protection");
    segment.is_executable = pgo_read_u32(c, "protection") & MAY_EXECUTE;
    uint32_t count = pgo_read_u32(c, "number of sections");
    pgo_read_u32(c, "segment flags");
    if (pgo_str_is(name, "__TEXT"))
        binary->image_base = segment.address;
    (void)PGO_PUSH(&r->segments, c->err, segment);
    for (uint32_t i = 0; i < count && pgo_ok(c->err); i++)
        read_section(r, c, &segment);
}

static void locate_symbols(pgo_binary *binary, pgo_cursor *c)
{
    binary->tables.symbols_offset = pgo_read_u32(c, "offset of the symbols");
    binary->tables.symbol_count = pgo_read_u32(c, "number of symbols");
    binary->tables.symbol_size = binary->is_64_bit ? 16 : 12;
    binary->tables.names_offset = pgo_read_u32(c, "offset of the symbol names");
    binary->tables.names_size = pgo_read_u32(c, "size of the symbol names");
}

static void read_command(reader *r, pgo_cursor *commands)
{
    pgo_binary *binary = r->binary;
    uint64_t start = pgo_cursor_offset(commands);
    uint32_t type = pgo_read_u32(commands, "load command") & COMMAND_MASK;
    uint32_t size = pgo_read_u32(commands, "size of a load command");
    if (size < COMMAND_HEADER_SIZE) {
        pgo_failure_set(commands->err, PGO_MALFORMED,
                        "the load command at byte %" PRIu64 " has only %u bytes", start, size);
        return;
    }
    pgo_cursor c = pgo_take_cursor(commands, size - COMMAND_HEADER_SIZE, "load command");
    if (type == (binary->is_64_bit ? COMMAND_SEGMENT_64 : COMMAND_SEGMENT_32)) {
        read_segment(r, &c);
    } else if (type == COMMAND_SYMBOLS) {
        locate_symbols(binary, &c);
    } else if (type == COMMAND_UUID) {
        const uint8_t *uuid = pgo_take(&c, UUID_SIZE, 1, "UUID");
        if (uuid)
            binary->build_id = (pgo_str){(const char *)uuid, UUID_SIZE};
    } else if (type == COMMAND_CHAINED_FIXUPS && r->file_type != FILE_DSYM) {
        binary->tables.fixups_offset = pgo_read_u32(&c, "offset of the fixups");
        binary->tables.fixups_size = pgo_read_u32(&c, "size of the fixups");
    }
}

static void *keep(pgo_binary *binary, const void *items, size_t count, size_t item_size,
                  pgo_failure *err)
{
    void *kept = pgo_arena_alloc(&binary->arena, count, item_size, err);
    if (kept && count)
        memcpy(kept, items, count * item_size);
    return kept;
}

bool pgo_mach_o_read(pgo_binary *binary, pgo_failure *err)
{
    binary->is_big_endian = is_magic(pgo_load32(binary->file.data, true));
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    binary->is_64_bit = pgo_read_u32(&c, "magic") == magic_64_bit;
    pgo_binary_set_architecture(binary, pgo_read_u32(&c, "processor type"));
    pgo_read_u32(&c, "processor subtype");
    reader r = {binary, pgo_read_u32(&c, "file type")};
    uint32_t count = pgo_read_u32(&c, "number of load commands");
    uint32_t size = pgo_read_u32(&c, "size of the load commands");
    uint32_t flags = pgo_read_u32(&c, "flags");
    if (binary->is_64_bit)
        pgo_read_u32(&c, "reserved field");
    binary->is_relocatable = r.file_type == FILE_OBJECT;
    if (r.file_type == FILE_EXECUTABLE)
        binary->is_position_independent = flags & FLAG_POSITION_INDEPENDENT;
    else
        binary->is_position_independent = !binary->is_relocatable;

    pgo_cursor commands = pgo_take_cursor(&c, size, "load commands");
    for (uint32_t i = 0; i < count && pgo_ok(err); i++)
        read_command(&r, &commands);
    binary->segments = keep(binary, r.segments.items, r.segments.count, sizeof(pgo_segment), err);
    binary->sections = keep(binary, r.sections.items, r.sections.count, sizeof(pgo_section), err);
    free(r.segments.items);
    free(r.sections.items);
    if (!pgo_ok(err))
        return false;
    binary->segment_count = r.segments.count;
    binary->section_count = r.sections.count;
    return pgo_mach_o_find_fixups(binary, err);
}

/* Names of the language get an underscore. Those that start with "l" or "L" are the assembler's
 * labels, such as the one at the start of each section. */
static bool is_label(pgo_str name)
{
    return pgo_str_starts(name, "l") || pgo_str_starts(name, "L");
}

bool pgo_mach_o_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err)
{
    pgo_str table =
        pgo_slice(binary->file, binary->tables.symbols_offset,
                  binary->tables.symbol_count * binary->tables.symbol_size, "symbols", err);
    pgo_str names = pgo_slice(binary->file, binary->tables.names_offset, binary->tables.names_size,
                              "symbol names", err);
    for (pgo_cursor c = pgo_binary_cursor(binary, table, err); pgo_cursor_more(&c);) {
        uint32_t name_at = pgo_read_u32(&c, "symbol name");
        uint8_t type = pgo_read_u8(&c, "symbol type");
        pgo_symbol symbol = {.section = pgo_read_u8(&c, "symbol section") - 1U};
        pgo_read_u16(&c, "symbol description");
        symbol.address = pgo_read_word(binary, &c, "symbol value");
        if ((type & SYMBOL_STAB_MASK) || (type & SYMBOL_TYPE_MASK) != SYMBOL_IN_SECTION)
            continue;
        if (symbol.section >= binary->section_count || !binary->sections[symbol.section].is_loaded)
            continue;
        const pgo_section *section = &binary->sections[symbol.section];
        symbol.name = pgo_string_at(names, name_at, "symbol name", err);
        /* The symbol of the file's header is said to be in the first section, and lies before. */
        bool is_inside = symbol.address - section->address < section->size;
        symbol.is_function = section->is_code && is_inside && !is_label(symbol.name);
        if (pgo_str_starts(symbol.name, "_"))
            symbol.name = pgo_str_after(symbol.name, 1);
        (void)PGO_PUSH(symbols, err, symbol);
    }
    return pgo_ok(err);
}
