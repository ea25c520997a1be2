#include "binary/containers/elf_relocatable.h"

#include "binary/containers/elf.h"
#include "binary/fields.h"

#include <elf.h>

typedef enum patch_kind { ABSOLUTE, RELATIVE, AARCH64_BRANCH } patch_kind;

typedef struct patch {
    pgo_machine machine;
    uint32_t type;
    patch_kind kind;
    unsigned size;
} patch;

/* The others form addresses of data, on which no branch and no line depends. */
static const patch patches[] = {
    {PGO_MACHINE_X86_64, R_X86_64_32, ABSOLUTE, 4},
    {PGO_MACHINE_X86_64, R_X86_64_64, ABSOLUTE, 8},
    {PGO_MACHINE_X86_64, R_X86_64_32S, ABSOLUTE, 4},
    {PGO_MACHINE_X86_64, R_X86_64_PC32, RELATIVE, 4},
    {PGO_MACHINE_X86_64, R_X86_64_PLT32, RELATIVE, 4},
    {PGO_MACHINE_AARCH64, R_AARCH64_ABS32, ABSOLUTE, 4},
    {PGO_MACHINE_AARCH64, R_AARCH64_ABS64, ABSOLUTE, 8},
    {PGO_MACHINE_AARCH64, R_AARCH64_CALL26, AARCH64_BRANCH, 4},
    {PGO_MACHINE_AARCH64, R_AARCH64_JUMP26, AARCH64_BRANCH, 4},
    {PGO_MACHINE_X86, R_386_32, ABSOLUTE, 4},
    {PGO_MACHINE_X86, R_386_PC32, RELATIVE, 4},
    {PGO_MACHINE_X86, R_386_PLT32, RELATIVE, 4},
};

static const patch *find_patch(pgo_machine machine, uint32_t type)
{
    for (size_t i = 0; i < PGO_COUNT(patches); i++)
        if (patches[i].machine == machine && patches[i].type == type)
            return &patches[i];
    return NULL;
}

static void apply(const patch *how, char *place, uint64_t place_address, uint64_t value)
{
    if (how->kind != ABSOLUTE)
        value -= place_address;
    if (how->kind == AARCH64_BRANCH)
        value = (pgo_le32(place) & 0xfc000000) | (value >> 2 & 0x3ffffff);
    if (how->size == 8)
        pgo_store_le64(place, value);
    else
        pgo_store_le32(place, (uint32_t)value);
}

static bool relocate(const pgo_binary *binary, const pgo_elf_symbol_table *symbols,
                     const pgo_section *section, char *content, size_t size, pgo_failure *err)
{
    const pgo_section *list = &binary->sections[section->relocations];
    pgo_cursor c = pgo_binary_cursor(binary, list->stored, err);
    unsigned word = binary->is_64_bit ? 8 : 4, type_bits = binary->is_64_bit ? 32 : 8;
    while (pgo_cursor_more(&c)) {
        uint64_t offset = pgo_read_sized(&c, word, "relocation offset");
        uint64_t info = pgo_read_sized(&c, word, "relocation type");
        uint64_t addend = list->type == SHT_RELA ? pgo_read_sized(&c, word, "addend") : 0;
        const patch *how = find_patch(binary->machine, info & ((1ULL << type_bits) - 1));
        if (!how)
            continue;
        if (!pgo_slice((pgo_str){content, size}, offset, how->size, "relocated field", err).size)
            return false;
        if (list->type == SHT_REL)
            addend = pgo_le32(content + offset);
        uint64_t target = pgo_elf_symbol_at(binary, symbols, info >> type_bits, err).address;
        apply(how, content + offset, section->address + offset, target + addend);
    }
    return pgo_ok(err);
}

static bool can_relocate(const pgo_binary *binary)
{
    return binary->machine != PGO_MACHINE_OTHER && !binary->is_big_endian;
}

bool pgo_elf_relocate(const pgo_binary *binary, const pgo_section *section, char *content,
                      size_t size, pgo_failure *err)
{
    if (!can_relocate(binary))
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "relocatable files are read only for x86 and little-endian AArch64; "
                        "give the linked program");
    pgo_elf_symbol_table symbols = pgo_elf_symbol_table_of(binary);
    return relocate(binary, &symbols, section, content, size, err);
}

/* Linux frees a module's initialisation code once it has run, so it lies elsewhere. */
static bool is_resident_code(const pgo_section *section)
{
    return section->is_code && !pgo_str_starts(section->name, ".init");
}

static uint64_t place(pgo_binary *binary, bool resident_code, uint64_t address)
{
    for (size_t i = 0; i < binary->section_count; i++) {
        pgo_section *section = &binary->sections[i];
        if (!section->is_loaded || is_resident_code(section) != resident_code)
            continue;
        if (section->alignment)
            address += -address % section->alignment;
        section->address = address;
        address += section->size;
    }
    return address;
}

static bool resolve_code(pgo_binary *binary, pgo_failure *err)
{
    pgo_elf_symbol_table symbols = pgo_elf_symbol_table_of(binary);
    for (size_t i = 0; i < binary->section_count; i++) {
        pgo_section *section = &binary->sections[i];
        if (!section->is_code || !section->relocations)
            continue;
        pgo_str copy = pgo_arena_copy(&binary->arena, section->stored, err);
        if (!copy.data || !relocate(binary, &symbols, section, (char *)copy.data, copy.size, err))
            return false;
        section->stored = copy;
        section->relocations = 0;
    }
    return true;
}

bool pgo_elf_lay_out(pgo_binary *binary, pgo_failure *err)
{
    uint64_t size = place(binary, true, PGO_MODULE_BASE) - PGO_MODULE_BASE;
    place(binary, false, PGO_MODULE_BASE + size);
    binary->segments = PGO_ARENA_NEW(&binary->arena, pgo_segment, 1, err);
    if (!binary->segments)
        return false;
    binary->segments[binary->segment_count++] = (pgo_segment){PGO_MODULE_BASE, 0, size, size, true};
    for (size_t i = 0; i < binary->section_count; i++) {
        const pgo_section *list = &binary->sections[i];
        if ((list->type == SHT_RELA || list->type == SHT_REL) && list->info < binary->section_count)
            binary->sections[list->info].relocations = (uint32_t)i;
    }
    if (!can_relocate(binary))
        return true;
    return resolve_code(binary, err);
}
