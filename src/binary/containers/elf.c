#include "binary/containers/elf.h"

#include "binary/architecture.h"
#include "binary/fields.h"

#include <elf.h>

typedef struct header_table {
    uint64_t offset, count, entry_size;
} header_table;

typedef struct file_header {
    header_table segments, sections;
    uint32_t names_section;
} file_header;

typedef struct section_header {
    uint64_t flags, address, offset, size, alignment;
    uint32_t name, type, link, info;
} section_header;

static pgo_cursor table_entry(const pgo_binary *binary, const header_table *table, uint64_t index,
                              pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    pgo_seek(&c, table->offset + index * table->entry_size, "header table");
    return c;
}

static bool check_table(const pgo_binary *binary, const header_table *table, size_t least_size,
                        const char *what, pgo_failure *err)
{
    if (table->count && table->entry_size < least_size)
        return pgo_fail(err, PGO_MALFORMED, "%s of %" PRIu64 " bytes each, expected %zu", what,
                        table->entry_size, least_size);
    pgo_slice(binary->file, table->offset, pgo_mul_saturating(table->count, table->entry_size),
              what, err);
    return pgo_ok(err);
}

static section_header read_section_header(const pgo_binary *binary, const header_table *table,
                                          uint64_t index, pgo_failure *err)
{
    pgo_cursor c = table_entry(binary, table, index, err);
    section_header h;
    h.name = pgo_read_u32(&c, "section name");
    h.type = pgo_read_u32(&c, "section type");
    h.flags = pgo_read_word(binary, &c, "section flags");
    h.address = pgo_read_word(binary, &c, "section address");
    h.offset = pgo_read_word(binary, &c, "section offset");
    h.size = pgo_read_word(binary, &c, "section size");
    h.link = pgo_read_u32(&c, "section link");
    h.info = pgo_read_u32(&c, "section info");
    h.alignment = pgo_read_word(binary, &c, "section alignment");
    return h;
}

static file_header read_file_header(pgo_binary *binary, pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, binary->file, err);
    pgo_take(&c, EI_NIDENT, 1, "identification");
    uint16_t type = pgo_read_u16(&c, "file type");
    binary->is_relocatable = type == ET_REL;
    binary->is_position_independent = type == ET_DYN;
    pgo_binary_set_architecture(binary, pgo_read_u16(&c, "machine"));
    pgo_read_u32(&c, "version");
    pgo_read_word(binary, &c, "entry point");
    file_header h;
    h.segments.offset = pgo_read_word(binary, &c, "offset of the program headers");
    h.sections.offset = pgo_read_word(binary, &c, "offset of the section headers");
    pgo_take(&c, 6, 1, "flags and header size");
    h.segments.entry_size = pgo_read_u16(&c, "size of a program header");
    h.segments.count = pgo_read_u16(&c, "number of program headers");
    h.sections.entry_size = pgo_read_u16(&c, "size of a section header");
    h.sections.count = pgo_read_u16(&c, "number of section headers");
    h.names_section = pgo_read_u16(&c, "index of the section names");
    if (h.segments.offset == 0)
        h.segments.count = 0;
    if (h.sections.offset == 0) {
        h.sections.count = 0;
        return h;
    }
    /* Numbers past 16 bits are kept in section 0. */
    section_header first = read_section_header(binary, &h.sections, 0, err);
    if (h.sections.count == 0)
        h.sections.count = first.size;
    if (h.segments.count == PN_XNUM)
        h.segments.count = first.info;
    if (h.names_section == SHN_XINDEX)
        h.names_section = first.link;
    return h;
}

/* Notes are optional, so damage here only costs the build id. */
static void find_build_id(pgo_binary *binary, uint64_t offset, uint64_t size, uint64_t alignment)
{
    pgo_failure ignored;
    pgo_failure_clear(&ignored);
    pgo_str notes = pgo_slice(binary->file, offset, size, "notes", &ignored);
    pgo_cursor c = pgo_binary_cursor(binary, notes, &ignored);
    size_t mask = alignment == 8 ? 7 : 3;
    while (!binary->build_id.size && pgo_cursor_more(&c)) {
        uint32_t owner_size = pgo_read_u32(&c, "note"), value_size = pgo_read_u32(&c, "note");
        uint32_t type = pgo_read_u32(&c, "note");
        const uint8_t *owner = pgo_take(&c, owner_size, 1, "note");
        pgo_take(&c, -c.at & mask, 1, "note");
        const uint8_t *value = pgo_take(&c, value_size, 1, "note");
        if (owner && value && type == NT_GNU_BUILD_ID && owner_size == 4 &&
            memcmp(owner, "GNU", 4) == 0)
            binary->build_id = (pgo_str){(const char *)value, value_size};
        pgo_take(&c, -c.at & mask, 1, "note");
    }
}

static bool read_segments(pgo_binary *binary, const header_table *table, pgo_failure *err)
{
    size_t least = binary->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    if (!check_table(binary, table, least, "program headers", err))
        return false;
    binary->segments = PGO_ARENA_NEW(&binary->arena, pgo_segment, table->count, err);
    for (uint64_t i = 0; i < table->count && pgo_ok(err); i++) {
        pgo_cursor c = table_entry(binary, table, i, err);
        uint32_t type = pgo_read_u32(&c, "segment type");
        uint32_t flags = 0;
        if (binary->is_64_bit)
            flags = pgo_read_u32(&c, "segment flags");
        pgo_segment segment;
        segment.offset = pgo_read_word(binary, &c, "segment offset");
        segment.address = pgo_read_word(binary, &c, "segment address");
        pgo_read_word(binary, &c, "physical address");
        segment.file_size = pgo_read_word(binary, &c, "segment size in the file");
        segment.memory_size = pgo_read_word(binary, &c, "segment size in memory");
        if (!binary->is_64_bit)
            flags = pgo_read_u32(&c, "segment flags");
        uint64_t alignment = pgo_read_word(binary, &c, "segment alignment");
        segment.is_executable = flags & PF_X;
        if (type == PT_LOAD)
            binary->segments[binary->segment_count++] = segment;
        else if (type == PT_NOTE)
            find_build_id(binary, segment.offset, segment.file_size, alignment);
    }
    return pgo_ok(err);
}

static pgo_section section_of(const pgo_binary *binary, const section_header *h, pgo_str names,
                              pgo_failure *err)
{
    bool is_stored = h->type != SHT_NOBITS && h->type != SHT_NULL;
    pgo_section section = {
        .name = names.size ? pgo_string_at(names, h->name, "section name", err) : names,
        .address = h->address,
        .size = h->size,
        .alignment = h->alignment,
        .stored = pgo_slice(binary->file, h->offset, is_stored ? h->size : 0, "section", err),
        .is_loaded = h->flags & SHF_ALLOC,
        .is_code = (h->flags & SHF_ALLOC) && (h->flags & SHF_EXECINSTR),
        .type = h->type,
        .link = h->link,
        .info = h->info,
    };
    section.is_compressed =
        is_stored && ((h->flags & SHF_COMPRESSED) || pgo_str_starts(section.name, ".zdebug_"));
    return section;
}

static bool read_sections(pgo_binary *binary, const file_header *file, pgo_failure *err)
{
    const header_table *table = &file->sections;
    size_t least = binary->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    if (!check_table(binary, table, least, "section headers", err))
        return false;
    pgo_str names = {"", 0};
    if (file->names_section && file->names_section < table->count) {
        section_header h = read_section_header(binary, table, file->names_section, err);
        names = pgo_slice(binary->file, h.offset, h.size, "section names", err);
    }
    binary->sections = PGO_ARENA_NEW(&binary->arena, pgo_section, table->count, err);
    for (uint64_t i = 0; i < table->count && pgo_ok(err); i++) {
        section_header h = read_section_header(binary, table, i, err);
        binary->sections[binary->section_count++] = section_of(binary, &h, names, err);
        if (h.type == SHT_NOTE)
            find_build_id(binary, h.offset, h.size, h.alignment);
    }
    return pgo_ok(err);
}

bool pgo_elf_recognize(pgo_str head)
{
    return head.size >= sizeof(Elf32_Ehdr) && pgo_str_starts(head, ELFMAG);
}

bool pgo_elf_read(pgo_binary *binary, pgo_failure *err)
{
    uint8_t width = (uint8_t)binary->file.data[EI_CLASS];
    uint8_t order = (uint8_t)binary->file.data[EI_DATA];
    if ((width != ELFCLASS32 && width != ELFCLASS64) ||
        (order != ELFDATA2LSB && order != ELFDATA2MSB))
        return pgo_fail(err, PGO_MALFORMED, "unknown ELF class %u or byte order %u at byte %d",
                        width, order, EI_CLASS);
    binary->is_64_bit = width == ELFCLASS64;
    binary->is_big_endian = order == ELFDATA2MSB;
    file_header header = read_file_header(binary, err);
    /* Sections go first: a separate debug file keeps program headers whose offsets are stale. */
    if (!pgo_ok(err) || !read_sections(binary, &header, err))
        return false;
    if (binary->is_relocatable)
        return true;
    return read_segments(binary, &header.segments, err);
}

static const pgo_section *section_of_type(const pgo_binary *binary, uint32_t type)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].type == type)
            return &binary->sections[i];
    return NULL;
}

static size_t symbol_size(const pgo_binary *binary)
{
    return binary->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

pgo_elf_symbol_table pgo_elf_symbol_table_of(const pgo_binary *binary)
{
    const pgo_section *symbols = section_of_type(binary, SHT_SYMTAB);
    const pgo_section *wide = section_of_type(binary, SHT_SYMTAB_SHNDX);
    if (!symbols)
        symbols = section_of_type(binary, SHT_DYNSYM);
    if (!symbols || symbols->link >= binary->section_count)
        return (pgo_elf_symbol_table){0};
    return (pgo_elf_symbol_table){symbols->stored, binary->sections[symbols->link].stored,
                                  wide ? wide->stored : (pgo_str){"", 0},
                                  symbols->stored.size / symbol_size(binary)};
}

pgo_elf_symbol pgo_elf_symbol_at(const pgo_binary *binary, const pgo_elf_symbol_table *table,
                                 uint64_t index, pgo_failure *err)
{
    pgo_cursor c = pgo_binary_cursor(binary, table->entries, err);
    pgo_seek(&c, index * symbol_size(binary), "symbol");
    pgo_elf_symbol symbol = {.name = pgo_read_u32(&c, "symbol name")};
    if (!binary->is_64_bit) {
        symbol.address = pgo_read_u32(&c, "symbol value");
        symbol.size = pgo_read_u32(&c, "symbol size");
    }
    uint8_t info = pgo_read_u8(&c, "symbol type");
    symbol.type = ELF64_ST_TYPE(info);
    symbol.binding = ELF64_ST_BIND(info);
    pgo_read_u8(&c, "symbol visibility");
    uint32_t section = pgo_read_u16(&c, "symbol section");
    if (binary->is_64_bit) {
        symbol.address = pgo_read_u64(&c, "symbol value");
        symbol.size = pgo_read_u64(&c, "symbol size");
    }
    if (section == SHN_XINDEX) {
        c = pgo_binary_cursor(binary, table->wide_sections, err);
        pgo_seek(&c, index * 4, "symbol section");
        section = pgo_read_u32(&c, "symbol section");
    } else if (section >= SHN_LORESERVE) {
        section = 0;
    }
    symbol.section = section < binary->section_count ? section : 0;
    if (binary->is_relocatable && symbol.section)
        symbol.address += binary->sections[symbol.section].address;
    return symbol;
}

bool pgo_elf_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err)
{
    pgo_elf_symbol_table table = pgo_elf_symbol_table_of(binary);
    if (!PGO_RESERVE(symbols, symbols->count + table.count, err))
        return false;
    for (size_t i = 0; i < table.count && pgo_ok(err); i++) {
        pgo_elf_symbol symbol = pgo_elf_symbol_at(binary, &table, i, err);
        const pgo_section *section = &binary->sections[symbol.section];
        if (!symbol.section || !section->is_loaded || symbol.type == STT_TLS)
            continue;
        pgo_str name = symbol.type == STT_SECTION
                           ? section->name
                           : pgo_string_at(table.names, symbol.name, "symbol name", err);
        symbols->items[symbols->count++] = (pgo_symbol){symbol.address,
                                                        symbol.size,
                                                        name,
                                                        symbol.section,
                                                        symbol.type == STT_FUNC,
                                                        symbol.binding == STB_LOCAL};
    }
    pgo_binary_evict(binary, table.entries);
    return pgo_ok(err);
}
