#include "instr/correlate/embedded.h"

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
