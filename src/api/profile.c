/* An open profile reads as little as each call needs. A walk loads the whole model. A look-up goes
 * through the index of the file if it has one, and otherwise through a catalog of the model. */
#include "pgokit/profile.h"

#include "analysis/load.h"
#include "api/catalog.h"
#include "api/failure.h"
#include "api/iterator.h"
#include "instr/indexed/excerpt.h"
#include "instr/reader.h"
#include "profile/foreign.h"
#include "sample/binary/lazy_reader.h"

struct pgo_profile {
    char *name;
    pgo_encoded_profile encoded;
    pgo_profile_kind kind;

    /* Once the whole has been read, one of these is set. */
    pgo_instr_profile *instr;
    pgo_sample_profile *sample;
    pgo_catalog whole;

    /* The index of the file, if it has one. */
    bool is_indexed, may_have_offsets;
    pgo_sample_lazy_reader *lazy;
    pgo_catalog listed; /* has only names and contexts */
};

static void forget_whole(pgo_profile *profile)
{
    pgo_catalog_free(&profile->whole);
    pgo_instr_profile_free(profile->instr);
    pgo_sample_free(profile->sample);
    profile->instr = NULL;
    profile->sample = NULL;
}

void pgo_profile_close(pgo_profile *profile)
{
    if (!profile)
        return;
    forget_whole(profile);
    pgo_catalog_free(&profile->listed);
    pgo_sample_lazy_free(profile->lazy);
    pgo_encoded_profile_close(&profile->encoded);
    free(profile->name);
    free(profile);
}

static bool identify(pgo_profile *profile, pgo_failure *err)
{
    pgo_source *source = &profile->encoded.source;
    switch (profile->encoded.content) {
    case PGO_CONTENT_EMPTY:
        return pgo_fail(err, PGO_TRUNCATED,
                        "the profile is empty; a process that is killed leaves such a file");
    case PGO_CONTENT_UNKNOWN:
        pgo_failure_set(err, PGO_UNRECOGNIZED,
                        "unrecognized profile encoding format: it starts like no instrumented, "
                        "sample or memory profile");
        pgo_explain_foreign(source, err);
        return false;
    case PGO_CONTENT_RAW_MEMPROF:
    case PGO_CONTENT_YAML_MEMPROF:
        profile->kind = PGO_PROFILE_MEMORY;
        break;
    case PGO_CONTENT_SAMPLE:
        profile->kind = PGO_PROFILE_SAMPLED;
        profile->may_have_offsets = pgo_is_extended_binary(source, err);
        break;
    default:
        profile->kind = PGO_PROFILE_INSTRUMENTED;
        profile->is_indexed = pgo_instr_sniff(source, err) == PGO_INSTR_INDEXED;
    }
    return pgo_ok(err);
}

/* With `data` NULL, `name` is a path. */
static pgo_profile *open_profile(const char *name, const void *data, size_t size, pgo_failure *err)
{
    pgo_profile *profile = pgo_ok(err) ? PGO_NEW(pgo_profile, 1, err) : NULL;
    if (!profile)
        return NULL;
    profile->name = pgo_format(err, "%s", name);
    if (profile->name) {
        const pgo_input_spec spec = {profile->name, 1, {data, size}};
        const pgo_input_names from = {.specs = &spec, .spec_count = 1};
        if (pgo_load_encoded(&profile->encoded, &from, &(pgo_load_options){0}, err) &&
            !identify(profile, err))
            pgo_failure_in(err, name);
    }
    if (pgo_ok(err))
        return profile;
    pgo_profile_close(profile);
    return NULL;
}

pgo_profile *pgo_profile_open(const char *path, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_profile *result = open_profile(path, NULL, 0, &err);
    pgo_api_leave(&err, error);
    return result;
}

pgo_profile *pgo_profile_open_memory(const char *name, const void *data, size_t size,
                                     pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_profile *result = open_profile(name, size ? data : "", size, &err);
    pgo_api_leave(&err, error);
    return result;
}

pgo_profile_kind pgo_profile_kind_of(const pgo_profile *profile)
{
    return profile->kind;
}

/* With the context-sensitive records after the others. */
static bool view_instr(pgo_view *view, const pgo_instr_profile *instr, pgo_failure *err)
{
    pgo_view late = {0};
    if (pgo_view_instr(view, instr, false, 1, err) && instr->flags & PGO_FLAG_IR)
        pgo_view_instr(&late, instr, true, 1, err);
    for (size_t i = 0; i < late.functions.count && pgo_ok(err); i++)
        (void)PGO_PUSH(&view->functions, err, late.functions.items[i]);
    pgo_view_free(&late);
    return pgo_ok(err);
}

/* It is read from the open file first, since its path may lead elsewhere by now. */
static bool load_instr(pgo_profile *profile, pgo_failure *err)
{
    pgo_source_head(&profile->encoded.source, SIZE_MAX, err);
    pgo_failure_in(err, profile->name);
    if (pgo_ok(err))
        profile->instr = pgo_decode_instr(&profile->encoded, &(pgo_load_options){0}, err);
    return profile->instr && view_instr(&profile->whole.view, profile->instr, err);
}

static bool load_sample(pgo_profile *profile, pgo_failure *err)
{
    pgo_sample_file file = {0};
    profile->sample = pgo_sample_new(NULL, err);
    if (profile->sample && pgo_sample_read(&profile->encoded.source, &(pgo_sample_read_options){0},
                                           profile->sample, &file, err))
        pgo_view_sample(&profile->whole.view, profile->sample, NULL, err);
    pgo_sample_file_free(&file);
    pgo_failure_in(err, profile->name);
    return pgo_ok(err);
}

static bool load_whole(pgo_profile *profile, pgo_failure *err)
{
    if (profile->instr || profile->sample)
        return true;
    if (profile->kind == PGO_PROFILE_MEMORY)
        return pgo_fail_in(err, profile->name, PGO_UNSUPPORTED,
                           "a MemProf profile counts allocations, not functions; 'pgokit show' "
                           "prints it");
    if (profile->kind == PGO_PROFILE_SAMPLED)
        load_sample(profile, err);
    else
        load_instr(profile, err);
    if (pgo_ok(err))
        pgo_encoded_profile_close(&profile->encoded);
    else
        forget_whole(profile);
    return pgo_ok(err);
}

pgo_iterator *pgo_profile_walk(pgo_profile *profile, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_iterator *result = NULL;
    if (pgo_ok(&err) && load_whole(profile, &err))
        result = pgo_iterator_over(&profile->whole.view, &err);
    pgo_api_leave(&err, error);
    return result;
}

/* Leaves profile->lazy NULL if the file turns out to have no table of offsets. */
static bool open_lazily(pgo_profile *profile, pgo_failure *err)
{
    pgo_view *view = &profile->listed.view;
    pgo_sample_lazy_reader *lazy = pgo_sample_lazy_open(&profile->encoded.source, err);
    if (lazy) {
        const pgo_sample_contexts *list = pgo_sample_lazy_list(lazy);
        *view = (pgo_view){.sample = pgo_sample_lazy_profile(lazy), .has_entries = true};
        for (size_t i = 0; i < list->count && pgo_ok(err); i++)
            (void)PGO_PUSH(&view->functions, err,
                           (pgo_view_function){pgo_sample_name_str(list->items[i]->node.name),
                                               .context = list->items[i]});
    }
    if (!pgo_ok(err)) {
        pgo_catalog_free(&profile->listed);
        pgo_sample_lazy_free(lazy);
        return false;
    }
    profile->lazy = lazy;
    profile->may_have_offsets = false;
    return true;
}

static int by_falling_total(const void *left, const void *right)
{
    const pgo_view_function *a = left, *b = right;
    int order = pgo_compare(b->context->node.total, a->context->node.total);
    return order ? order : pgo_compare(a->place, b->place);
}

static bool find_lazily(pgo_profile *profile, pgo_str name, pgo_view *found, pgo_failure *err)
{
    if (!pgo_catalog_find(&profile->listed, name, found, err))
        return false;
    pgo_view_function *functions = found->functions.items;
    for (size_t i = 0; i < found->functions.count; i++) {
        functions[i].place = i;
        if (!pgo_sample_lazy_load(profile->lazy, functions[i].context, err))
            return false;
    }
    pgo_sort(functions, found->functions.count, sizeof *functions, by_falling_total);
    for (size_t i = 0; i < found->functions.count; i++)
        functions[i] = pgo_view_sample_function(found->sample, functions[i].context);
    return true;
}

static pgo_iterator *find(pgo_profile *profile, const char *name, pgo_failure *err)
{
    if (!pgo_ok(err))
        return NULL;
    pgo_view found = {0};
    pgo_instr_profile *excerpt = NULL;
    if (!profile->instr && !profile->sample) {
        if (profile->is_indexed)
            excerpt = pgo_indexed_excerpt(&profile->encoded.source, pgo_str_of(name), err);
        if (excerpt)
            view_instr(&found, excerpt, err);
        if (profile->may_have_offsets)
            open_lazily(profile, err);
        if (profile->lazy)
            find_lazily(profile, pgo_str_of(name), &found, err);
        pgo_failure_in(err, profile->name);
    }
    bool used_index = found.instr || found.sample;
    if (!used_index && pgo_ok(err) && load_whole(profile, err))
        pgo_catalog_find(&profile->whole, pgo_str_of(name), &found, err);
    return pgo_iterator_adopt(&found, excerpt, err);
}

pgo_iterator *pgo_profile_find(pgo_profile *profile, const char *name, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_iterator *result = find(profile, name, &err);
    pgo_api_leave(&err, error);
    return result;
}
