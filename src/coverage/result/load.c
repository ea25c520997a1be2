#include "coverage/result/load.h"

#include "base/run_both.h"
#include "coverage/objects.h"
#include "coverage/result/bodies.h"
#include "coverage/result/reach.h"
#include "coverage/result/select.h"

/* A file of the model that counts, while it is measured. */
typedef struct chosen_file {
    const pgo_cov_file *file;
    pgo_result_point point_count;
} chosen_file;

typedef struct loader {
    pgo_cov_result *result;
    const pgo_cov_request *request;
    pgo_project project;
    pgo_cov_inputs inputs;
    pgo_cov_programs programs;
    pgo_cov_profiles profiles;
    pgo_cov_attribution attribution;

    chosen_file *chosen;  /* one for each of the result's files, */
    pgo_cov_links *links; /* and the same */
    size_t chosen_count;
    pgo_strs emptied; /* the files of which markers left nothing */
    pgo_arena arenas[PGO_MAX_WORKERS];
} loader;

static bool read_diff(loader *l, pgo_failure *err)
{
    const char *path = l->request->diff;
    if (!path)
        return true;
    pgo_source source = {0};
    l->result->has_diff = true;
    if (pgo_source_open(&source, path, err))
        pgo_diff_parse(&l->result->diff, &source, err);
    pgo_source_free(&source);
    pgo_failure_in(err, strcmp(path, "-") == 0 ? "standard input" : path);
    return pgo_ok(err);
}

static bool check_has_both_sorts(const pgo_cov_inputs *inputs, pgo_failure *err)
{
    if (inputs->programs.count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "no input is a program with a coverage mapping; name those that ran, built "
                        "with -fprofile-instr-generate -fcoverage-mapping, or Rust with "
                        "-C instrument-coverage");
    if (inputs->profiles.count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "no input is a profile; run the program, as with "
                        "LLVM_PROFILE_FILE=raw/%%p-%%m.profraw, and name that directory too");
    return true;
}

static bool read_profiles(void *context, pgo_failure *err)
{
    loader *l = context;
    return pgo_cov_read_profiles(&l->profiles, &l->inputs, l->request, err);
}

static bool read_programs(void *context, pgo_failure *err)
{
    loader *l = context;
    const pgo_objects_options all = {.access = l->request->access, .takes_all_slices = true};
    for (size_t i = 0; i < l->inputs.programs.count; i++) {
        const char *path = l->inputs.programs.items[i];
        size_t before = l->programs.objects.count;
        bool has_counters = false;
        if (!pgo_cov_add_file(&l->programs, path, &all, &has_counters, err))
            return false;
        if (l->programs.objects.count > before)
            continue;
        pgo_cov_fail_for_no_data(true, err);
        pgo_failure_in(err, path);
        return false;
    }
    if (l->programs.functions.count == 0) {
        pgo_cov_fail_for_no_functions(&l->programs, err);
        return false;
    }
    if (!pgo_project_rename_paths(&l->project, &l->programs, err) ||
        !pgo_cov_decode_mappings(&l->programs, l->request->threads, err))
        return false;
    return !l->request->needs_names || pgo_cov_read_names(&l->programs, l->request->threads, err);
}

static bool check_has_match(const loader *l, pgo_failure *err)
{
    if (l->attribution.has_match)
        return true;
    bool are_several = l->inputs.profiles.count > 1;
    const char *profile = l->inputs.profiles.items[0].path;
    if (!l->attribution.has_counts)
        return pgo_fail_in(err, profile, PGO_INVALID,
                           "it has no counts%s; has the program ended, and did it exit normally?",
                           are_several ? ", nor has any other profile" : "");
    pgo_failure_set_in(err, profile, PGO_INCOMPATIBLE, "%s no function of %s%s",
                       are_several ? "it and the other profiles match" : "the profile matches",
                       l->inputs.programs.items[0],
                       l->inputs.programs.count > 1 ? " or the other programs" : "");
    pgo_failure_advise(err, "give the programs that wrote %s", are_several ? "them" : "it");
    return false;
}

static bool check_is_not_for_pgo(const loader *l, pgo_failure *err)
{
    if (!l->profiles.is_for_pgo || l->attribution.has_match)
        return true;
    return pgo_fail_in(err, l->inputs.profiles.items[0].path, PGO_INCOMPATIBLE,
                       "the profile matches no function, since it is one for PGO; run a build "
                       "with -fprofile-instr-generate -fcoverage-mapping");
}

static bool attribute(loader *l, pgo_failure *err)
{
    if (!pgo_cov_attribute(&l->attribution, &l->programs, &l->profiles, err))
        return false;
    if (!check_is_not_for_pgo(l, err))
        return false;
    /* If all that ran has changed since, that is a result, and the functions will be named. */
    pgo_failure mismatch = {0};
    if (!check_has_match(l, &mismatch) && l->attribution.has_stale)
        pgo_warn_of(l->request->observer, &mismatch);
    else if (!pgo_failure_take(err, &mismatch))
        return false;
    l->result->has_only_bits = l->attribution.coverage.has_only_bits;
    if (l->attribution.has_doubts && !l->request->needs_names)
        return pgo_cov_read_names(&l->programs, l->request->threads, err);
    return true;
}

static bool choose_files(loader *l, pgo_failure *err)
{
    const pgo_coverage *coverage = &l->attribution.coverage;
    pgo_cov_result *result = l->result;
    result->files = PGO_ARENA_NEW(&result->arena, pgo_result_file, coverage->file_count, err);
    l->chosen = PGO_NEW(chosen_file, coverage->file_count, err);
    l->links = PGO_NEW(pgo_cov_links, coverage->file_count, err);
    for (size_t i = 0; i < coverage->file_count && pgo_ok(err); i++) {
        const pgo_cov_file *file = &coverage->files[i];
        pgo_file_choice choice = pgo_project_choose(&l->project, file->path);
        result->foreign_count += choice == PGO_FILE_FOREIGN;
        if (choice != PGO_FILE_COUNTS)
            continue;
        pgo_str local = pgo_project_local_path(&l->project, file->path, err);
        result->files[l->chosen_count] =
            (pgo_result_file){pgo_arena_copy(&result->arena, file->path, err),
                              pgo_arena_copy(&result->arena, local, err).data};
        l->chosen[l->chosen_count++].file = file;
        if (l->request->output && pgo_output_is_input(l->request->output, local.data))
            pgo_failure_set_in(err, file->path.data, PGO_INVALID,
                               "--output would replace this source; name another file for it");
    }
    if (l->chosen_count || !pgo_ok(err))
        return pgo_ok(err);
    pgo_failure_set(err, PGO_INVALID, "all %zu source files are left out, such as %s",
                    coverage->file_count, coverage->files[0].path.data);
    pgo_failure_advise(err, "%s",
                       result->foreign_count
                           ? "--all-files keeps those of the system and the toolchain"
                           : "--include and --exclude must match paths of that form");
    return false;
}

static void read_source(pgo_result_file *file, bool reads_markers, pgo_failure *err)
{
    pgo_cov_source source = {0};
    pgo_cov_markers markers = {0};
    file->has_source = pgo_result_read_source(&source, file->local_path, err);
    file->is_outdated = file->has_source && !pgo_source_fits_items(&source, &file->whole);
    if (file->has_source && reads_markers && pgo_cov_find_markers(&markers, &source, err))
        pgo_cov_apply_markers(&file->whole, &markers);
    file->unclosed_marker = markers.unclosed;
    pgo_cov_markers_free(&markers);
    pgo_cov_unload_source(&source);
}

static bool measure_file(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    loader *l = context;
    pgo_result_file *file = &l->result->files[index];
    pgo_cov_measuring m = {&l->attribution, l->chosen[index].file,
                           l->request->needs_runs ? &l->links[index] : NULL, &l->arenas[worker],
                           err};
    if (!pgo_cov_measure(&m)) {
        pgo_failure_in(err, file->path.data);
        return false;
    }
    l->chosen[index].point_count = m.point_count;
    file->whole = m.items;
    read_source(file, !l->request->ignores_markers, err);
    pgo_result_count_items(&file->whole);
    return pgo_ok(err);
}

static void renumber_points(pgo_result_items *items, pgo_cov_links *links, pgo_result_point first)
{
    for (size_t i = 0; i < items->line_count; i++)
        items->lines[i].point += first;
    for (size_t i = 0; i < items->branch_count; i++)
        items->branches[i].point += first;
    for (size_t i = 0; i < links->count; i++)
        links->items[i].point += first;
}

static bool measure_files(loader *l, pgo_failure *err)
{
    pgo_cov_result *result = l->result;
    pgo_parallel(l->request->threads, l->chosen_count, measure_file, l, err);
    for (size_t i = 0; i < PGO_MAX_WORKERS; i++)
        pgo_arena_adopt(&result->arena, &l->arenas[i]);
    for (size_t i = 0; i < l->chosen_count && pgo_ok(err); i++) {
        pgo_result_file *file = &result->files[i];
        renumber_points(&file->whole, &l->links[i], (pgo_result_point)result->point_count);
        result->point_count += l->chosen[i].point_count;
        if (result->point_count > UINT32_MAX)
            pgo_failure_set(err, PGO_UNSUPPORTED,
                            "the lines and branches pass the limit of 2^32; use --include");
        if (file->whole.line_count)
            result->files[result->file_count++] = *file;
        else
            (void)PGO_PUSH(&l->emptied, err, file->path);
    }
    return pgo_ok(err);
}

static void load(loader *l, pgo_failure *err)
{
    const pgo_cov_request *request = l->request;
    if (!pgo_project_open(&l->project, request, err) || !read_diff(l, err))
        return;
    l->result->root = pgo_arena_copy(&l->result->arena, l->project.root, err);
    if (!pgo_cov_sort_inputs(&l->inputs, request, err) || !check_has_both_sorts(&l->inputs, err))
        return;
    if (!pgo_run_both(request->threads, read_profiles, read_programs, l, err))
        return;
    if (!attribute(l, err) || !choose_files(l, err) || !measure_files(l, err))
        return;
    if (!pgo_cov_select(l->result, &l->project, &l->emptied, err) || !request->needs_runs)
        return;
    const pgo_cov_reach_request reach = {&l->programs, &l->inputs,      &l->profiles,
                                         l->links,     l->chosen_count, request->threads};
    pgo_cov_find_reach(l->result, &reach, err);
}

bool pgo_cov_load(pgo_cov_result *result, const pgo_cov_request *request, pgo_failure *err)
{
    *result = (pgo_cov_result){0};
    loader l = {result, request};
    load(&l, err);
    for (size_t i = 0; i < l.chosen_count; i++)
        free(l.links[i].items);
    free(l.links);
    free(l.chosen);
    free(l.emptied.items);
    pgo_coverage_free(&l.attribution.coverage);
    pgo_cov_profiles_free(&l.profiles);
    pgo_cov_programs_free(&l.programs);
    pgo_cov_inputs_free(&l.inputs);
    pgo_project_free(&l.project);
    return pgo_ok(err);
}
