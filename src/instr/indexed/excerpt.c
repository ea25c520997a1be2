#include "instr/indexed/excerpt.h"

#include "base/hash.h"
#include "instr/indexed/entries.h"

static void *copy(pgo_arena *arena, const void *items, size_t count, size_t size, pgo_failure *err)
{
    void *to = pgo_arena_alloc(arena, count, size, err);
    return to && count ? memcpy(to, items, count * size) : to;
}

static pgo_record *copy_record(pgo_arena *arena, const pgo_record *from, pgo_failure *err)
{
    uint32_t calls = from->shape.sites[PGO_CALL_TARGETS];
    pgo_record *to = PGO_ARENA_NEW(arena, pgo_record, 1, err);
    if (!to)
        return NULL;
    *to = (pgo_record){
        .hash = from->hash,
        .shape = {from->shape.counters, from->shape.bitmap_bytes, {[PGO_CALL_TARGETS] = calls}},
        .counters = copy(arena, from->counters, from->shape.counters, sizeof(uint64_t), err),
        .bitmap = copy(arena, from->bitmap, from->shape.bitmap_bytes, 1, err),
        .sites = copy(arena, from->sites, calls, sizeof(pgo_site), err)};
    for (uint32_t i = 0; to->sites && i < calls; i++)
        to->sites[i].values =
            copy(arena, from->sites[i].values, from->sites[i].count, sizeof(pgo_value), err);
    return pgo_ok(err) ? to : NULL;
}

/* False if the profile has no such name, or on failure. */
static bool read_function(pgo_instr_profile *profile, pgo_instr_reader *reader, pgo_str text)
{
    pgo_failure *err = reader->err;
    uint64_t md5 = pgo_md5(text);
    if (!pgo_indexed_seek(reader, md5, text))
        return false;
    pgo_name *name = pgo_names_add(profile->names, md5, text, &profile->arena, err);
    if (!name)
        return false;
    pgo_record *first = NULL;
    for (pgo_record **link = &first; pgo_indexed_next_of_name(reader); link = &(*link)->next) {
        *link = copy_record(&profile->arena, &reader->record, err);
        if (!*link)
            return false;
    }
    if (!pgo_ok(err))
        return false;
    name->data = first;
    return PGO_PUSH(&profile->functions, err, (pgo_function){name, first});
}

/* Here the targets have no records, so they are kept with the other names that are only values. */
static void name_targets(pgo_instr_profile *profile, pgo_instr_reader *reader, const pgo_site *site)
{
    for (uint32_t i = 0; i < site->count && pgo_ok(reader->err); i++) {
        uint64_t md5 = site->values[i].value;
        if (pgo_names_find_md5(profile->vtable_names, md5))
            continue;
        if (pgo_indexed_seek(reader, md5, (pgo_str){0}))
            pgo_names_add(profile->vtable_names, md5, reader->name, &profile->arena, reader->err);
    }
}

static void read_excerpt(pgo_instr_profile *profile, pgo_instr_reader *reader, pgo_str name)
{
    profile->flags = reader->flags;
    profile->version = reader->version;
    profile->names = pgo_names_new(0, reader->err);
    profile->vtable_names = pgo_names_new(0, reader->err);
    if (!pgo_ok(reader->err))
        return;
    if (!read_function(profile, reader, name))
        return;
    for (const pgo_record *r = profile->functions.items[0].records; r; r = r->next)
        for (uint32_t i = 0; i < r->shape.sites[PGO_CALL_TARGETS]; i++)
            name_targets(profile, reader, &r->sites[i]);
}

pgo_instr_profile *pgo_indexed_excerpt(pgo_source *source, pgo_str name, pgo_failure *err)
{
    pgo_instr_reader reader;
    pgo_instr_profile *profile = NULL;
    source->is_random = true;
    if (pgo_indexed_open_table(&reader, source, err))
        profile = PGO_NEW(pgo_instr_profile, 1, err);
    if (profile)
        read_excerpt(profile, &reader, name);
    source->is_random = false;
    pgo_instr_reader_close(&reader);
    if (pgo_ok(err))
        return profile;
    pgo_instr_profile_free(profile);
    return NULL;
}
