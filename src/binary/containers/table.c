#include "binary/containers/table.h"

#include "binary/containers/archive.h"
#include "binary/containers/coff.h"
#include "binary/containers/elf.h"
#include "binary/containers/elf_relocatable.h"
#include "binary/containers/mach_o.h"
#include "binary/containers/mach_o_fixups.h"
#include "binary/containers/universal.h"
#include "binary/containers/wasm.h"

static const pgo_container containers[] = {
    {"an ELF file", pgo_elf_recognize, PGO_BINARY_ELF, pgo_elf_read, pgo_elf_read_symbols,
     .lay_out = pgo_elf_lay_out, .relocate = pgo_elf_relocate},
    {"a COFF file", pgo_coff_recognize, PGO_BINARY_COFF, pgo_coff_read, pgo_coff_read_symbols,
     .lay_out = pgo_coff_lay_out},
    {"a Mach-O file", pgo_mach_o_recognize, PGO_BINARY_MACH_O, pgo_mach_o_read,
     pgo_mach_o_read_symbols, .relocate = pgo_mach_o_relocate},
    {"a wasm file", pgo_wasm_recognize, PGO_BINARY_WASM, pgo_wasm_read},
    {"an archive", pgo_archive_recognize, .list = pgo_archive_list},
    {"a universal file", pgo_universal_recognize, .list = pgo_universal_list, .has_slices = true},
};

const pgo_container *pgo_container_of(pgo_str head)
{
    for (size_t i = 0; i < PGO_COUNT(containers); i++)
        if (containers[i].recognize(head))
            return &containers[i];
    return NULL;
}

bool pgo_container_read(const pgo_container *container, pgo_binary *binary, pgo_failure *err)
{
    binary->container = container;
    binary->format = container->format;
    return container->read(binary, err);
}

bool pgo_is_bitcode(pgo_str head)
{
    /* For Apple's systems it is in a wrapper. */
    return pgo_str_starts(head, "BC\xc0\xde") || pgo_str_starts(head, "\xde\xc0\x17\x0b");
}

bool pgo_container_fail_unrecognized(pgo_str head, pgo_failure *err)
{
    pgo_failure_set(err, PGO_UNRECOGNIZED, "The file was not recognized as a valid object file");
    if (pgo_is_bitcode(head))
        pgo_failure_advise(err, "it is LLVM bitcode, so give the linked program, or compile "
                                "without -flto");
    else
        pgo_failure_advise(err, "give a file in ELF, PE/COFF, Mach-O or wasm format");
    return false;
}

void pgo_failure_append_members(pgo_failure *err, const pgo_members *members)
{
    for (size_t i = 0; i < members->count; i++)
        pgo_failure_append(err, "%s%.*s", i ? ", " : "", PGO_STR_ARG(members->items[i].name));
}
