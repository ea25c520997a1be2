#include "instr/correlate/embedded.h"

const char *pgo_embedded_section_name(const pgo_binary *binary, pgo_embedded_part part)
{
    static const struct {
        const char *elf, *coff;
    } names[] = {
        [PGO_EMBEDDED_COUNTERS] = {"__llvm_prf_cnts", ".lprfc"},
        [PGO_EMBEDDED_BITMAPS] = {"__llvm_prf_bits", ".lprfb"},
        [PGO_EMBEDDED_RECORDS] = {"__llvm_prf_data", ".lprfd"},
        [PGO_EMBEDDED_NAMES] = {"__llvm_prf_names", ".lprfn"},
        [PGO_UNLOADED_RECORDS] = {"__llvm_covdata", ".lcovd"},
        [PGO_UNLOADED_NAMES] = {"__llvm_covnames", ".lcovn"},
    };
    return binary->format == PGO_BINARY_COFF ? names[part].coff : names[part].elf;
}

const pgo_section *pgo_embedded_section(const pgo_binary *binary, pgo_embedded_part part)
{
    return pgo_binary_section(binary, pgo_embedded_section_name(binary, part));
}

bool pgo_embedded_names_read(pgo_embedded_names *names, pgo_str bytes, size_t expected,
                             pgo_arena *arena, pgo_failure *err)
{
    pgo_chunk_cache_init(&names->cache, pgo_names_new(expected, err));
    names->section = (pgo_name_section){.cache = &names->cache, .arena = arena};
    pgo_source source = {0};
    pgo_source_borrow(&source, bytes.data, bytes.size);
    if (names->cache.names && pgo_ok(err))
        pgo_name_section_read(&names->section, &source, 0, bytes.size, err);
    pgo_source_free(&source);
    return pgo_ok(err);
}

void pgo_embedded_names_free(pgo_embedded_names *names)
{
    pgo_names *set = names->cache.names;
    pgo_name_section_free(&names->section);
    pgo_chunk_cache_free(&names->cache);
    pgo_names_free(set);
}
