/* What the readers of each container format share with the rest of this folder. */
#ifndef PGO_BINARY_CONTAINER_H
#define PGO_BINARY_CONTAINER_H

#include "base/cursor.h"
#include "binary/symbols.h"

static inline pgo_cursor pgo_binary_cursor(const pgo_binary *binary, pgo_str bytes,
                                           pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(bytes.data, bytes.size, err);
    c.big_endian = binary->is_big_endian;
    return c;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t pgo_read_sized(pgo_cursor *c, unsigned size, const char *what)
{
    const uint8_t *at = pgo_take(c, 1, size, what);
    if (!at)
        return 0;
    if (size == 4)
        return pgo_load32(at, c->big_endian);
    if (size == 8)
        return pgo_load64(at, c->big_endian);
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | at[c->big_endian ? i : size - 1 - i];
    return value;
}

/* `size` bytes at `offset` in `whole`; empty on failure. */
pgo_str pgo_slice(pgo_str whole, uint64_t offset, uint64_t size, const char *what,
                  pgo_failure *err);

/* The text from `offset` to the next NUL; empty on failure. */
pgo_str pgo_string_at(pgo_str table, uint64_t offset, const char *what, pgo_failure *err);

bool pgo_coff_read(pgo_binary *binary, pgo_failure *err);
bool pgo_coff_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

bool pgo_elf_read(pgo_binary *binary, pgo_failure *err);
bool pgo_elf_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

typedef struct pgo_elf_symbol_table {
    pgo_str entries, names, wide_sections;
    size_t count;
} pgo_elf_symbol_table;

typedef struct pgo_elf_symbol {
    uint64_t address, size;
    uint32_t name, section; /* section is 0 for a symbol that is in none */
    uint8_t type;
} pgo_elf_symbol;

pgo_elf_symbol_table pgo_elf_symbol_table_of(const pgo_binary *binary);
pgo_elf_symbol pgo_elf_symbol_at(const pgo_binary *binary, const pgo_elf_symbol_table *table,
                                 uint64_t index, pgo_failure *err);

/* Gives addresses to the sections of a relocatable file, and resolves the branches of its code.
 * `alignments` has one entry for each section. */
bool pgo_module_lay_out(pgo_binary *binary, const uint64_t *alignments, pgo_failure *err);

/* Applies a section's relocations to `content`, a writable copy of it. */
bool pgo_module_relocate(const pgo_binary *binary, const pgo_section *section, char *content,
                         size_t size, pgo_failure *err);

/* The plain bytes of a compressed section, in `arena`. NULL on failure. */
char *pgo_section_uncompress(const pgo_binary *binary, const pgo_section *section, size_t *size,
                             pgo_arena *arena, pgo_failure *err);

#endif
