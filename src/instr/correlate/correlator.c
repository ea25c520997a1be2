/* The executables of one merge, each read once, and the choice of the one that wrote a module.
 * Counters mean nothing without their own records: another build's would give wrong counts. */
#include "instr/correlate/correlation.h"

#include "binary/locate.h"
#include "binary/objects.h"

#include <pthread.h>

typedef struct executable {
    pgo_str wanted_id; /* that it was looked up by */
    pgo_correlation correlation;
    pgo_failure failure; /* kept, so that many profiles do not each ask a server again */
} executable;

struct pgo_correlator {
    pgo_correlator_options options;
    pthread_mutex_t lock;
    PGO_VEC(executable *) executables;
};

static executable *add_executable(pgo_correlator *correlator, pgo_failure *err)
{
    executable *added = PGO_NEW(executable, 1, err);
    if (!added || !PGO_PUSH(&correlator->executables, err, added)) {
        free(added);
        return NULL;
    }
    added->correlation.access = correlator->options.access;
    added->correlation.max_warnings = correlator->options.max_warnings;
    added->correlation.threads = correlator->options.threads;
    added->correlation.reads_all_modes = true;
    return added;
}

static void add_program(pgo_correlator *correlator, const pgo_binary *binary, pgo_failure *err)
{
    if (binary->is_relocatable) {
        pgo_correlation_failure(err, binary->path, PGO_INCOMPATIBLE, "it is an object file");
        pgo_failure_advise(err, "give the linked program that wrote the profile");
        return;
    }
    executable *added = add_executable(correlator, err);
    if (added)
        pgo_correlation_read_binary(&added->correlation, binary, correlator->options.mode, err);
}

/* Each slice of a universal file is a program of its own, and any of them may have run. */
static void add_named(pgo_correlator *correlator, const char *path, pgo_failure *err)
{
    pgo_objects objects;
    pgo_objects_options all = {.access = correlator->options.access, .takes_all_slices = true};
    if (pgo_objects_open(&objects, path, &all, err) && objects.count == 0) {
        pgo_correlation_failure(err, path, PGO_INCOMPATIBLE, "it is an archive with no programs");
        pgo_failure_advise(err, "give the linked program that wrote the profile");
    }
    for (size_t i = 0; i < objects.count && pgo_ok(err); i++)
        add_program(correlator, &objects.items[i], err);
    pgo_objects_close(&objects);
}

pgo_correlator *pgo_correlator_new(const pgo_correlator_options *options, pgo_failure *err)
{
    pgo_correlator *correlator = PGO_NEW(pgo_correlator, 1, err);
    if (!correlator)
        return NULL;
    *correlator = (pgo_correlator){*options, PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < options->path_count && pgo_ok(err); i++)
        add_named(correlator, options->paths[i], err);
    if (pgo_ok(err))
        return correlator;
    pgo_correlator_free(correlator);
    return NULL;
}

void pgo_correlator_free(pgo_correlator *correlator)
{
    if (!correlator)
        return;
    for (size_t i = 0; i < correlator->executables.count; i++) {
        pgo_correlation_free(&correlator->executables.items[i]->correlation);
        free(correlator->executables.items[i]);
    }
    free(correlator->executables.items);
    pthread_mutex_destroy(&correlator->lock);
    free(correlator);
}

size_t pgo_correlator_most_functions(const pgo_correlator *correlator)
{
    size_t most = 0;
    for (size_t i = 0; i < correlator->executables.count; i++)
        most = pgo_max(most, correlator->executables.items[i]->correlation.program.functions.count);
    return most;
}

static executable *look_up(pgo_correlator *correlator, pgo_str build_id, pgo_failure *err)
{
    for (size_t i = 0; i < correlator->executables.count; i++)
        if (pgo_str_equal(correlator->executables.items[i]->wanted_id, build_id))
            return correlator->executables.items[i];
    executable *added = add_executable(correlator, err);
    if (!added)
        return NULL;
    added->wanted_id = pgo_arena_copy(&added->correlation.arena, build_id, &added->failure);
    const pgo_correlator_options *options = &correlator->options;
    pgo_build_id_search search = {options->directories, options->directory_count,
                                  options->uses_debuginfod};
    char *path = pgo_locate_by_build_id(&search, build_id, &added->failure);
    if (path)
        pgo_correlation_read(&added->correlation, path, options->mode, &added->failure);
    else
        added->failure.heading = PGO_CANNOT_CORRELATE;
    free(path);
    return added;
}

/* How well an executable fits a module, from worst to best. */
typedef enum match { NO_MATCH, MAY_MATCH, SAME_LAYOUT, SAME_BUILD_ID } match;

static bool have_other_ids(const pgo_correlation *c, const pgo_module_evidence *module)
{
    return module->build_id.size && c->build_id.size &&
           !pgo_str_equal(module->build_id, c->build_id);
}

/* On Windows the markers at the ends of a section, and their padding, add a few bytes. */
static bool have_one_size(const pgo_correlation *c, const pgo_module_evidence *module)
{
    uint64_t difference = pgo_max(c->counters_size, module->counters_size) -
                          pgo_min(c->counters_size, module->counters_size);
    return difference < (c->are_sizes_exact ? 1 : 16);
}

static bool have_same_records(const pgo_correlated_functions *ours, const pgo_raw_claims *theirs)
{
    if (ours->count != theirs->count)
        return false;
    for (size_t i = 0; i < ours->count; i++) {
        const pgo_correlated_function *f = &ours->items[i];
        const pgo_raw_claim *claim = &theirs->items[i];
        if (f->md5 != claim->md5 || f->hash != claim->hash || f->counters_offset != claim->start)
            return false;
    }
    return true;
}

/* A module that has records. A runtime may end its counters with the last that those describe. */
static match match_with_records(const pgo_correlation *c, const pgo_module_evidence *module,
                                bool has_id)
{
    if (c->are_sizes_exact) {
        if (module->records_size != c->records_size + pgo_padding8(c->records_size))
            return NO_MATCH;
        if (module->counters_size > c->counters_size)
            return NO_MATCH;
        if (c->program.ordinary.count && !have_same_records(&c->program.ordinary, module->records))
            return NO_MATCH;
    }
    if (has_id)
        return SAME_BUILD_ID;
    if (module->has_gaps && have_one_size(c, module))
        return SAME_LAYOUT;
    return c->program.ordinary.count ? MAY_MATCH : NO_MATCH;
}

/* Two build ids settle it, unless the executable plainly has other records. Without them, the sizes
 * of the sections are all that a module of bare counters shows. */
static match match_of(const pgo_correlation *c, const pgo_module_evidence *module)
{
    if (have_other_ids(c, module))
        return NO_MATCH;
    bool has_id = module->build_id.size && c->build_id.size;
    if (module->records->count)
        return match_with_records(c, module, has_id);
    if (c->records_size && !module->may_omit_records)
        return NO_MATCH;
    if (have_one_size(c, module))
        return has_id ? SAME_BUILD_ID : SAME_LAYOUT;
    if (has_id && !c->are_sizes_exact)
        return SAME_BUILD_ID;
    return NO_MATCH;
}

static bool describe_alike(const pgo_correlated_functions *a, const pgo_correlated_functions *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const pgo_correlated_function *x = &a->items[i], *y = &b->items[i];
        if (x->md5 != y->md5 || x->hash != y->hash)
            return false;
        if (x->counters_offset != y->counters_offset || x->bitmap_offset != y->bitmap_offset)
            return false;
        if (memcmp(&x->shape, &y->shape, sizeof x->shape) != 0)
            return false;
    }
    return true;
}

static void put_difference(pgo_buffer *out, const pgo_correlation *c,
                           const pgo_module_evidence *module)
{
    if (have_other_ids(c, module)) {
        pgo_put(out, "its build id is ");
        pgo_put_hex_bytes(out, c->build_id);
        pgo_put(out, ", and the profile's is ");
        pgo_put_hex_bytes(out, module->build_id);
    } else if (have_one_size(c, module)) {
        pgo_put(out, "it writes records, and the profile has none");
    } else {
        pgo_putf(out, "it has %" PRIu64 " bytes of counters, and the profile has %" PRIu64,
                 c->counters_size, module->counters_size);
    }
}

static void fail_other_build(executable *const *candidates, size_t count,
                             const pgo_module_evidence *module, pgo_failure *err)
{
    enum { MAX_LISTED = 3 };
    pgo_buffer cause = {.err = err};
    for (size_t i = 0; i < pgo_min(count, MAX_LISTED); i++) {
        const pgo_correlation *c = &candidates[i]->correlation;
        if (i > 0)
            pgo_put(&cause, "; ");
        pgo_putf(&cause, "%s did not write it: ", c->program.path);
        put_difference(&cause, c, module);
    }
    if (count > MAX_LISTED)
        pgo_putf(&cause, "; nor did the %zu others", count - MAX_LISTED);
    pgo_str text = pgo_buffer_text(&cause);
    if (pgo_ok(err)) {
        pgo_correlation_failure(err, NULL, PGO_INCOMPATIBLE, "%.*s", PGO_STR_ARG(text));
        pgo_failure_advise(err, "give the program or library that did, or have each one looked up "
                                "with --debug-file-directory");
    }
    pgo_buffer_free(&cause);
}

/* The candidate that fits best. Several that fit equally will do if they describe the same. */
static pgo_correlation *choose(executable *const *candidates, size_t count,
                               const pgo_module_evidence *module, pgo_failure *err)
{
    pgo_correlation *best = NULL, *rival = NULL;
    match best_match = NO_MATCH;
    for (size_t i = 0; i < count; i++) {
        pgo_correlation *c = &candidates[i]->correlation;
        match found = match_of(c, module);
        if (found > best_match) {
            best = c;
            best_match = found;
            rival = NULL;
        } else if (best && found == best_match) {
            if (!describe_alike(&best->program.functions, &c->program.functions) ||
                !describe_alike(&best->program.ordinary, &c->program.ordinary))
                rival = c;
        }
    }
    if (rival && strcmp(best->program.path, rival->program.path) == 0) {
        pgo_correlation_failure(err, NULL, PGO_INCOMPATIBLE,
                                "several architectures of %s could have written it",
                                best->program.path);
        pgo_failure_advise(err, "take out the one that ran with 'lipo -thin ARCH'");
        return NULL;
    }
    if (rival) {
        pgo_correlation_failure(err, NULL, PGO_INCOMPATIBLE,
                                "either of %s and %s could have written it", best->program.path,
                                rival->program.path);
        pgo_failure_advise(err, "link each with a build id of its own (-Wl,--build-id), or merge "
                                "the profiles of each program apart");
        return NULL;
    }
    if (!best && module->records->count == 0)
        fail_other_build(candidates, count, module, err);
    return best;
}

/* A module that has records of its own can do without its executable, so for it only a want of
 * memory is a failure. */
static pgo_correlation *find_by_id(pgo_correlator *correlator, const pgo_module_evidence *module,
                                   pgo_failure *err)
{
    bool is_needed = module->records->count == 0;
    if (!module->has_gaps)
        return NULL;
    if (module->build_id.size == 0) {
        if (!is_needed)
            return NULL;
        pgo_correlation_failure(
            err, NULL, PGO_INCOMPATIBLE,
            "unsupported profile binary correlation when there is no build ID in a profile");
        pgo_failure_advise(
            err,
            "link with -Wl,--build-id, or name the program with --debug-info or --binary-file");
        return NULL;
    }
    pthread_mutex_lock(&correlator->lock);
    executable *found = look_up(correlator, module->build_id, err);
    pthread_mutex_unlock(&correlator->lock);
    if (!found)
        return NULL;
    if (pgo_ok(&found->failure))
        return choose(&found, 1, module, err);
    if (is_needed || found->failure.status == PGO_NO_MEMORY)
        pgo_failure_take_as(err, &found->failure, PGO_INCOMPATIBLE);
    return NULL;
}

/* The right executable may still not describe all that the module holds. */
static bool check_describes_all(const pgo_correlation *c, const pgo_module_evidence *module,
                                pgo_failure *err)
{
    bool has_ordinary_records = module->records->count || c->program.ordinary.count;
    if (c->records_size && !has_ordinary_records) {
        pgo_correlation_failure(
            err, c->program.path, PGO_INCOMPATIBLE,
            "some objects were not correlated, and neither it nor the profile has their records");
        pgo_failure_advise(err, "give the whole program, not only its debug information");
        return false;
    }
    if (c->inferred_bitmaps_size && c->inferred_bitmaps_size != module->bitmaps_size) {
        pgo_correlation_failure(err, c->program.path, PGO_INCOMPATIBLE,
                                "it describes %" PRIu64 " of the profile's %" PRIu64
                                " bytes of MC/DC bitmaps, and does not say which",
                                c->inferred_bitmaps_size, module->bitmaps_size);
        pgo_failure_advise(err, "compile all objects alike");
        return false;
    }
    return true;
}

pgo_correlated_program *pgo_correlator_find(pgo_correlator *correlator,
                                            const pgo_module_evidence *module, pgo_failure *err)
{
    pgo_correlation *found;
    if (correlator->options.path_count)
        found = choose(correlator->executables.items, correlator->executables.count, module, err);
    else
        found = find_by_id(correlator, module, err);
    if (!found || !check_describes_all(found, module, err))
        return NULL;
    return &found->program;
}

static int compare_ids(const void *a, const void *b)
{
    return pgo_str_compare((*(executable *const *)a)->wanted_id,
                           (*(executable *const *)b)->wanted_id);
}

void pgo_correlator_warn(pgo_correlator *correlator, const pgo_observer *observer)
{
    if (correlator->options.path_count == 0)
        pgo_sort(correlator->executables.items, correlator->executables.count, sizeof(executable *),
                 compare_ids);
    for (size_t i = 0; i < correlator->executables.count; i++)
        pgo_correlation_report(&correlator->executables.items[i]->correlation, observer);
}
