#include "instr/model.h"

#include "memprof/memprof.h"

static pgo_str find_symbol(void *context, uint64_t md5)
{
    const pgo_instr_profile *profile = context;
    const pgo_name *name = pgo_names_find_md5(profile->names, md5);
    if (!name || !name->data)
        name = pgo_names_find_md5(profile->vtable_names, md5);
    return name ? pgo_name_str(name) : (pgo_str){"", 0};
}

pgo_namer pgo_instr_namer(const pgo_instr_profile *profile)
{
    return (pgo_namer){find_symbol, (void *)profile};
}

const char *pgo_instr_kind_name(uint64_t flags)
{
    if (!(flags & PGO_FLAG_IR))
        return flags & PGO_FLAG_BYTE_COVERAGE ? "front-end-byte-coverage" : "front-end";
    if (flags & PGO_FLAG_BYTE_COVERAGE)
        return flags & PGO_FLAG_ENTRY_ONLY ? "ir-entry-coverage" : "ir-byte-coverage";
    return flags & PGO_FLAG_CS ? "cs-ir" : "ir";
}

void pgo_extras_clear(pgo_extras *extras)
{
    extras->build_ids.count = extras->vtable_names.count = extras->traces.count = 0;
    extras->traces_seen = 0;
}

void pgo_extras_free(pgo_extras *extras)
{
    free(extras->build_ids.items);
    free(extras->vtable_names.items);
    free(extras->traces.items);
    *extras = (pgo_extras){0};
}

void pgo_instr_profile_free(pgo_instr_profile *profile)
{
    if (!profile)
        return;
    free(profile->functions.items);
    pgo_extras_free(&profile->extras);
    pgo_memprof_free(profile->memprof);
    pgo_names_free(profile->names);
    pgo_names_free(profile->vtable_names);
    pgo_arena_free(&profile->arena);
    free(profile);
}
