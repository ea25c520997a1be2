/* ELF, of either class and byte order. */
#ifndef PGO_BINARY_CONTAINERS_ELF_H
#define PGO_BINARY_CONTAINERS_ELF_H

#include "binary/model.h"

bool pgo_elf_recognize(pgo_str head);
bool pgo_elf_read(pgo_binary *binary, pgo_failure *err);
bool pgo_elf_read_symbols(const pgo_binary *binary, pgo_symbols *symbols, pgo_failure *err);

/* Single symbols, by the numbers that relocations use. */

typedef struct pgo_elf_symbol_table {
    pgo_str entries, names, wide_sections;
    size_t count;
} pgo_elf_symbol_table;

typedef struct pgo_elf_symbol {
    uint64_t address, size;
    uint32_t name, section; /* section is 0 for a symbol that is in none */
    uint8_t type, binding;
} pgo_elf_symbol;

pgo_elf_symbol_table pgo_elf_symbol_table_of(const pgo_binary *binary);
pgo_elf_symbol pgo_elf_symbol_at(const pgo_binary *binary, const pgo_elf_symbol_table *table,
                                 uint64_t index, pgo_failure *err);

#endif
