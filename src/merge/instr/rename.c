/* Renaming functions once all inputs are read. Tallies that end up under one name and hash are then
 * summed like any others of equal shape. */
#include "merge/instr/state.h"

typedef struct renamer {
    pgo_instr_merge *merge;
    bool colon_names;
    size_t colons; /* how many names were given one */
    pgo_buffer text, moved;
    pgo_map respelled; /* old MD5 -> new MD5 */
} renamer;

static bool note_respelling(renamer *r, uint64_t old_md5, uint64_t md5, pgo_failure *err)
{
    uint64_t *entry = pgo_map_insert(&r->respelled, old_md5, err);
    if (entry)
        *entry = md5;
    return entry != NULL;
}

static pgo_name *new_name(renamer *r, pgo_name *name, pgo_failure *err)
{
    pgo_instr_profile *profile = r->merge->profile;
    pgo_str text = pgo_remap_apply(r->merge->job->remap, pgo_name_str(name)), file, function;
    bool is_remapped = text.data != name->text;
    text = pgo_path_map_apply(r->merge->paths, text, &r->moved);
    bool respell = r->colon_names && pgo_str_split_last(text, ';', &file, &function);
    if (respell) {
        r->colons += !is_remapped && !pgo_map_find(&r->respelled, name->md5);
        r->text.size = 0;
        pgo_put_str(&r->text, file);
        pgo_put_char(&r->text, ':');
        pgo_put_str(&r->text, function);
        text = pgo_buffer_text(&r->text);
    }
    if (!pgo_ok(err))
        return NULL;
    if (text.data == name->text)
        return name;
    uint64_t md5 = pgo_md5(text);
    /* As in LLVM, a remapping file renames records only, not what refers to them. */
    if (!is_remapped && !note_respelling(r, name->md5, md5, err))
        return NULL;
    return pgo_names_add(profile->names, md5, text, &profile->arena, err);
}

/* The vtable of a class in an unnamed namespace has a path too. Where the names are not to be kept,
 * they were gathered only for this. */
static bool move_vtables(renamer *r, pgo_failure *err)
{
    pgo_instr_profile *profile = r->merge->profile;
    size_t count = 0;
    pgo_name **names = pgo_names_list(profile->vtable_names, &count, err);
    pgo_names_free(profile->vtable_names);
    profile->vtable_names = pgo_names_new(count, err);
    for (size_t i = 0; i < count && pgo_ok(err); i++) {
        pgo_str text = pgo_path_map_apply(r->merge->paths, pgo_name_str(names[i]), &r->moved);
        uint64_t md5 = pgo_md5(text);
        if (note_respelling(r, names[i]->md5, md5, err) &&
            r->merge->request->instr.keep_vtable_names)
            pgo_names_add(profile->vtable_names, md5, text, &profile->arena, err);
    }
    free(names);
    return pgo_ok(err);
}

static bool respell(const renamer *r, uint64_t *md5)
{
    const uint64_t *new_md5 = pgo_map_find(&r->respelled, *md5);
    if (new_md5)
        *md5 = *new_md5;
    return new_md5 != NULL;
}

/* A site may have had one target under both spellings. */
static void respell_targets(const renamer *r, pgo_site *site)
{
    bool changed = false, repeats = false;
    for (uint32_t v = 0; v < site->count; v++)
        changed |= respell(r, &site->values[v].value);
    if (!changed)
        return;
    site->is_by_value = false;
    for (uint32_t v = 1; v < site->count && site->count <= PGO_MAX_SITE_VALUES; v++)
        for (uint32_t u = 0; u < v; u++)
            repeats |= site->values[u].value == site->values[v].value;
    if (!repeats && site->count <= PGO_MAX_SITE_VALUES)
        return; /* in the order that it came in */
    pgo_site_sort_by_value(site->values, site->count);
    uint32_t kept = 1;
    for (uint32_t v = 1; v < site->count; v++) {
        pgo_value *last = &site->values[kept - 1];
        if (last->value && last->value == site->values[v].value)
            last->count = pgo_add_saturating(last->count, site->values[v].count);
        else
            site->values[kept++] = site->values[v];
    }
    site->count = kept;
}

typedef bool tally_step(renamer *r, pgo_tally *tally, pgo_failure *err);

static bool for_each_tally(renamer *r, tally_step *step, pgo_failure *err)
{
    for (unsigned w = 0; w < r->merge->worker_count; w++) {
        const pgo_tally_maker *maker = &r->merge->workers[w].maker;
        for (size_t t = 0; t < maker->made.count; t++)
            if (!step(r, maker->made.items[t], err))
                return false;
    }
    return true;
}

/* All are unlinked before any is linked again, so that two functions can swap names. */
static bool unlink_tally(renamer *r, pgo_tally *tally, pgo_failure *err)
{
    atomic_store_explicit(&tally->name->data, NULL, memory_order_relaxed);
    if (tally->times_met)
        tally->name = new_name(r, tally->name, err);
    return tally->name != NULL;
}

static bool link_tally(renamer *r, pgo_tally *tally, pgo_failure *err)
{
    (void)err;
    tally->record.next = tally->name->data;
    atomic_store_explicit(&tally->name->data, tally, memory_order_relaxed);
    for (unsigned kind = 0; r->respelled.count && kind < PGO_VALUE_KINDS; kind++)
        for (uint32_t s = 0; kind != PGO_MEMOP_SIZES && s < tally->record.shape.sites[kind]; s++)
            respell_targets(r, pgo_record_site(&tally->record, kind, s));
    return true;
}

static bool has_no_semicolon(renamer *r, pgo_tally *tally, pgo_failure *err)
{
    (void)r, (void)err;
    return !memchr(tally->name->text, ';', tally->name->size);
}

bool pgo_rename_tallies(pgo_instr_merge *merge, bool colon_names, pgo_failure *err)
{
    renamer r = {.merge = merge, .colon_names = colon_names, .text.err = err, .moved.err = err};
    bool has_work = merge->job->remap || merge->paths;
    if (!has_work && colon_names)
        has_work = !for_each_tally(&r, has_no_semicolon, err);
    if (!has_work)
        return true;
    if (merge->paths)
        move_vtables(&r, err);
    if (pgo_ok(err) && for_each_tally(&r, unlink_tally, err) && for_each_tally(&r, link_tally, err))
        pgo_trace_reservoir_rename(&merge->traces, &r.respelled);
    merge->paths = NULL;
    if (pgo_ok(err) && r.colons) {
        pgo_note(merge->request->observer,
                 "%zu static function%s named 'file;function' now named 'file:function', as up to "
                 "LLVM 17; later compilers accept both",
                 r.colons, r.colons == 1 ? "" : "s");
    }
    pgo_buffer_free(&r.text);
    pgo_buffer_free(&r.moved);
    pgo_map_free(&r.respelled);
    return pgo_ok(err);
}
