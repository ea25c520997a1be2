/* Renaming functions once all inputs are read. Tallies that end up under one name and hash are then
 * summed like any others of equal shape. */
#include "instr/merge/engine.h"

typedef struct renamer {
    pgo_instr_merge *merge;
    bool colon_names;
    pgo_buffer text;
    pgo_map respelled; /* old MD5 -> new MD5 */
} renamer;

static pgo_name *new_name(renamer *r, pgo_name *name, pgo_error *err)
{
    pgo_instr_profile *profile = r->merge->profile;
    pgo_str text = pgo_remap_apply(r->merge->options->remap, pgo_name_str(name)), file, function;
    bool is_remapped = text.data != name->text;
    bool respell = r->colon_names && pgo_str_split_last(text, ';', &file, &function);
    if (respell) {
        r->text.size = 0;
        pgo_put_str(&r->text, file);
        pgo_put_char(&r->text, ':');
        pgo_put_str(&r->text, function);
        text = pgo_buffer_text(&r->text);
    }
    if (!pgo_ok(err) || (!respell && !is_remapped))
        return pgo_ok(err) ? name : NULL;
    uint64_t md5 = pgo_md5(text);
    /* As in LLVM, a remapping file renames records only, not what refers to them. */
    uint64_t *entry = is_remapped ? NULL : pgo_map_insert(&r->respelled, name->md5, err);
    if (entry)
        *entry = md5;
    return pgo_ok(err) ? pgo_names_add(profile->names, md5, text, &profile->arena, err) : NULL;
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
    for (uint32_t v = 1; v < site->count && site->count <= PGO_MOST_SITE_VALUES; v++)
        for (uint32_t u = 0; u < v; u++)
            repeats |= site->values[u].value == site->values[v].value;
    if (!repeats && site->count <= PGO_MOST_SITE_VALUES)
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

typedef bool tally_step(renamer *r, pgo_tally *tally, pgo_error *err);

static bool for_each_tally(renamer *r, tally_step *step, pgo_error *err)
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
static bool unlink_tally(renamer *r, pgo_tally *tally, pgo_error *err)
{
    atomic_store_explicit(&tally->name->data, NULL, memory_order_relaxed);
    return !tally->times_met || (tally->name = new_name(r, tally->name, err));
}

static bool link_tally(renamer *r, pgo_tally *tally, pgo_error *err)
{
    (void)err;
    tally->record.next = tally->name->data;
    atomic_store_explicit(&tally->name->data, tally, memory_order_relaxed);
    for (uint32_t s = 0; r->respelled.count && s < tally->record.shape.sites[PGO_CALL_TARGETS]; s++)
        respell_targets(r, &tally->record.sites[s]);
    return true;
}

bool pgo_rename_tallies(pgo_instr_merge *merge, bool colon_names, pgo_error *err)
{
    if (!colon_names && !merge->options->remap)
        return true;
    renamer r = {.merge = merge, .colon_names = colon_names, .text.err = err};
    if (for_each_tally(&r, unlink_tally, err) && for_each_tally(&r, link_tally, err) &&
        r.respelled.count) {
        const pgo_extras *extras = &merge->profile->extras;
        for (size_t t = 0; t < extras->traces.count; t++)
            for (size_t i = 0; i < extras->traces.items[t].count; i++)
                respell(&r, &extras->traces.items[t].md5s[i]);
        pgo_warn(merge->options->observer,
                 "%zu static function%s named 'file;function' now named 'file:function', as up to "
                 "LLVM 17; later compilers accept both",
                 r.respelled.count, r.respelled.count == 1 ? "" : "s");
    }
    pgo_buffer_free(&r.text);
    pgo_map_free(&r.respelled);
    return pgo_ok(err);
}
