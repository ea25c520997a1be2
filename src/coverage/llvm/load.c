#include "coverage/llvm/load.h"

#include "base/run_both.h"
#include "base/workers.h"
#include "coverage/indexed_counts.h"
#include "coverage/llvm/policy.h"
#include "coverage/objects.h"
#include "instr/release.h"

typedef struct loading {
    pgo_llvm_loaded *loaded;
    const pgo_llvm_inputs *inputs;
    pgo_cov_indexed profile;
    PGO_VEC(const char *) stripped; /* the programs that have counters and no mapping */
    pgo_cov_indexes symbols;        /* of the instances */
} loading;

static bool is_newer(const char *path, const char *other)
{
    struct stat a, b;
    if (stat(path, &a) != 0 || stat(other, &b) != 0)
        return false;
    if (a.st_mtim.tv_sec != b.st_mtim.tv_sec)
        return a.st_mtim.tv_sec > b.st_mtim.tv_sec;
    return a.st_mtim.tv_nsec > b.st_mtim.tv_nsec;
}

static bool add_file(loading *l, const char *path, const char *architecture, pgo_failure *err)
{
    pgo_objects_options options = {l->inputs->access, architecture};
    pgo_cov_programs *programs = &l->loaded->programs;
    size_t before = programs->objects.count;
    bool has_counters = false;
    if (!pgo_cov_add_file(programs, path, &options, &has_counters, err))
        return false;
    if (!has_counters || programs->objects.count > before)
        return true;
    const char *copy = pgo_arena_copy(&programs->arena, pgo_str_of(path), err).data;
    return copy && PGO_PUSH(&l->stripped, err, copy);
}

static bool add_given_files(loading *l, pgo_failure *err)
{
    const pgo_llvm_inputs *in = l->inputs;
    for (size_t i = 0; in->profile && i < in->path_count; i++)
        if (is_newer(in->paths[i], in->profile))
            pgo_warn(in->observer, "%s: profile data may be out of date - object is newer",
                     in->paths[i]);
    for (size_t i = 0; i < in->path_count && pgo_ok(err); i++) {
        size_t which = in->architecture_count > 1 ? i : 0;
        add_file(l, in->paths[i], in->architecture_count ? in->architectures[which] : NULL, err);
    }
    return pgo_ok(err);
}

static bool add_by_build_id(loading *l, pgo_str id, pgo_failure *err)
{
    const pgo_llvm_inputs *in = l->inputs;
    pgo_failure missing = {0};
    char *path = pgo_locate_by_build_id(&in->search, id, &missing);
    if (path) {
        add_file(l, path, in->architecture_count == 1 ? in->architectures[0] : NULL, err);
    } else if (in->needs_all_build_ids || missing.status == PGO_NO_MEMORY) {
        pgo_buffer digits = {.err = err};
        pgo_put_hex_bytes(&digits, id);
        pgo_failure_take(err, &missing);
        pgo_failure_at(err, "Missing binary ID: %s", pgo_buffer_text(&digits).data);
        pgo_failure_in(err, in->profile);
        pgo_buffer_free(&digits);
    }
    free(path);
    return pgo_ok(err);
}

static bool add_missing_files(loading *l, pgo_failure *err)
{
    const pgo_cov_programs *programs = &l->loaded->programs;
    const pgo_strs *wanted = &l->profile.reader.extras.build_ids;
    size_t count = programs->objects.count;
    pgo_str *given = PGO_NEW(pgo_str, count, err);
    if (!given)
        return false;
    for (size_t i = 0; i < count; i++)
        given[i] = programs->objects.items[i].build_id;
    pgo_sort(given, count, sizeof *given, pgo_order_str);
    for (size_t i = 0; i < wanted->count && pgo_ok(err); i++) {
        pgo_str id = wanted->items[i];
        if (id.size && !bsearch(&id, given, count, sizeof *given, pgo_order_str))
            add_by_build_id(l, id, err);
    }
    free(given);
    return pgo_ok(err);
}

static bool check_has_data(const loading *l, pgo_failure *err)
{
    if (l->loaded->programs.objects.count)
        return true;
    pgo_buffer paths = {.err = err};
    for (size_t i = 0; i < l->inputs->path_count; i++)
        pgo_putf(&paths, "%s%s", i ? ", " : "", l->inputs->paths[i]);
    pgo_cov_fail_for_no_data(l->stripped.count > 0, err);
    pgo_failure_in(err, pgo_buffer_text(&paths).data);
    pgo_buffer_free(&paths);
    return false;
}

/* Beside others, a stripped program would only be missing from the report. */
static void warn_of_stripped(const loading *l)
{
    for (size_t i = 0; i < l->stripped.count; i++) {
        pgo_failure failure = {0};
        pgo_cov_fail_for_no_data(true, &failure);
        pgo_failure_in(&failure, l->stripped.items[i]);
        pgo_warn_of(l->inputs->observer, &failure);
    }
}

static bool add_files(void *context, pgo_failure *err)
{
    loading *l = context;
    return add_given_files(l, err) && add_missing_files(l, err) && check_has_data(l, err);
}

static bool read_profile_ahead(void *context, pgo_failure *err)
{
    (void)err;
    loading *l = context;
    pgo_cov_indexed_read_ahead(&l->profile, &l->loaded->counts);
    return true;
}

/* One that is larger than the programs is mostly that of others. */
static bool is_profile_worth_reading_whole(const loading *l)
{
    uint64_t size = 0;
    struct stat status;
    for (size_t i = 0; i < l->inputs->path_count; i++)
        if (stat(l->inputs->paths[i], &status) == 0)
            size += (uint64_t)status.st_size;
    return l->inputs->profile && l->profile.source.size <= size;
}

static bool read_programs(loading *l, pgo_failure *err)
{
    if (is_profile_worth_reading_whole(l))
        return pgo_run_both(l->inputs->threads, add_files, read_profile_ahead, l, err);
    return add_files(l, err);
}

static bool read_counts(void *context, pgo_failure *err)
{
    loading *l = context;
    if (!pgo_cov_counts_start(&l->loaded->counts, &l->loaded->programs, err))
        return false;
    return !l->inputs->profile || pgo_cov_indexed_offer(&l->profile, &l->loaded->counts, err);
}

static bool decode(void *context, pgo_failure *err)
{
    loading *l = context;
    return pgo_cov_decode_mappings(&l->loaded->programs, l->inputs->threads, err);
}

static bool make_unnamed_model(void *context, pgo_failure *err)
{
    loading *l = context;
    if (!pgo_run_both(l->inputs->threads, decode, read_counts, l, err))
        return false;
    return pgo_llvm_make_coverage(&l->loaded->coverage, &l->loaded->counts, &l->symbols, err);
}

static bool read_names(void *context, pgo_failure *err)
{
    loading *l = context;
    return pgo_cov_read_names(&l->loaded->programs, l->inputs->threads, err);
}

/* Reading the names takes as long as making the model, and neither can be well divided. So they run
 * side by side, and in the rare case that the names bear on the model, that is made again. */
static bool make_model(loading *l, pgo_failure *err)
{
    const pgo_llvm_inputs *in = l->inputs;
    pgo_llvm_loaded *loaded = l->loaded;
    if (!in->needs_names && !in->lists_mismatches &&
        !pgo_llvm_policy_needs_names(&loaded->programs))
        return make_unnamed_model(l, err);
    if (!pgo_run_both(in->threads, make_unnamed_model, read_names, l, err))
        return false;
    if (!pgo_llvm_names_matter(&loaded->programs)) {
        pgo_llvm_name_instances(&loaded->coverage, &l->symbols);
        return true;
    }
    pgo_coverage_free(&loaded->coverage);
    return pgo_llvm_make_coverage(&loaded->coverage, &loaded->counts, NULL, err);
}

/* A function counts once for each object that has it. Returns how many have the match. */
static size_t count_matches(const pgo_llvm_loaded *loaded, pgo_cov_match match,
                            const pgo_observer *lists_to)
{
    const pgo_cov_programs *programs = &loaded->programs;
    size_t count = 0;
    for (size_t o = 0; o < programs->objects.count; o++) {
        const pgo_cov_object *object = &programs->objects.items[o];
        for (size_t i = 0; i < object->function_count; i++) {
            if (loaded->counts.records[object->functions[i]].match != match)
                continue;
            count++;
            if (!lists_to)
                continue;
            const pgo_cov_function *function = &programs->functions.items[object->functions[i]];
            pgo_str name = programs->symbols.items[function->symbol].name;
            pgo_note(lists_to,
                     "hash-mismatch: No profile record found for '%.*s' with hash = 0x%" PRIx64,
                     (int)name.size, name.data, function->hash);
        }
    }
    return count;
}

static bool has_any_match(const pgo_llvm_loaded *loaded)
{
    for (size_t i = 0; i < loaded->programs.functions.count; i++)
        if (loaded->counts.records[i].match == PGO_COV_MATCHED)
            return true;
    return false;
}

static void warn_of_mismatches(const pgo_llvm_loaded *loaded, const pgo_llvm_inputs *in)
{
    size_t mismatched = count_matches(loaded, PGO_COV_MISMATCHED, NULL);
    if (mismatched)
        pgo_warn(in->observer, "%zu functions have mismatched data", mismatched);
    if (in->lists_mismatches)
        count_matches(loaded, PGO_COV_MISMATCHED, in->observer);
    if (loaded->programs.functions.count == 0) {
        pgo_failure failure = {0};
        pgo_cov_fail_for_no_functions(&loaded->programs, &failure);
        pgo_warn_of(in->observer, &failure);
        return;
    }
    if (!in->profile || has_any_match(loaded))
        return;
    const char *remedy = loaded->counts.flags & PGO_FLAG_IR
                             ? "it is one for PGO, so run a build with -fcoverage-mapping"
                             : "merge the runs of this very build";
    pgo_warn(in->observer, "%s: the profile matches no function of %s%s; %s", in->profile,
             loaded->programs.objects.items[0].path,
             loaded->programs.objects.count > 1 ? " or the other objects" : "", remedy);
}

bool pgo_llvm_load(pgo_llvm_loaded *loaded, const pgo_llvm_inputs *inputs, pgo_failure *err)
{
    loading l = {loaded, inputs};
    if (inputs->directory)
        loaded->programs.directory = pgo_str_of(inputs->directory);
    loaded->programs.inflates_names_ahead =
        inputs->needs_names && pgo_worker_count(inputs->threads, 2) > 1;
    if (inputs->profile)
        pgo_cov_indexed_open(&l.profile, inputs->profile, err);
    if (pgo_ok(err) && read_programs(&l, err) && make_model(&l, err))
        warn_of_stripped(&l);
    free(l.stripped.items);
    pgo_cov_indexed_close(&l.profile);
    free(l.symbols.items);
    if (!pgo_ok(err))
        return false;
    warn_of_mismatches(loaded, inputs);
    return true;
}

void pgo_llvm_loaded_free(pgo_llvm_loaded *loaded)
{
    pgo_coverage_free(&loaded->coverage);
    pgo_cov_counts_free(&loaded->counts);
    pgo_cov_programs_free(&loaded->programs);
}

/* A release reads no newer profile or mapping than its own, so each gives a lower bound. A test
 * file is of no compiler at all. */
unsigned pgo_llvm_release_of(const pgo_llvm_loaded *loaded)
{
    enum { FOR_TEST_FILES = 22 };
    static const uint8_t first_with_version[PGO_COV_NEWEST_VERSION + 1] = {9,  9,  9,  9,
                                                                           11, 12, 13, 18};
    uint64_t release = pgo_release_of_indexed(loaded->counts.indexed_version)->number, named = 0;
    for (size_t i = 0; i < loaded->programs.objects.count; i++) {
        const pgo_cov_object *object = &loaded->programs.objects.items[i];
        release = pgo_max(release, first_with_version[object->version]);
        named = pgo_max(named, object->is_test_file ? FOR_TEST_FILES : object->release);
    }
    return (unsigned)pgo_max(release, named);
}
