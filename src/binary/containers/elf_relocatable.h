/* Relocatable ELF files, such as kernel modules: the part of linking that reading them needs. */
#ifndef PGO_BINARY_CONTAINERS_ELF_RELOCATABLE_H
#define PGO_BINARY_CONTAINERS_ELF_RELOCATABLE_H

#include "binary/model.h"

/* Gives addresses to the sections, and resolves the branches of the code. */
bool pgo_elf_lay_out(pgo_binary *binary, pgo_failure *err);

/* `section->relocations` is the index of the section that lists the patches. */
bool pgo_elf_relocate(const pgo_binary *binary, const pgo_section *section, char *content,
                      size_t size, pgo_failure *err);

#endif
