#include "pgokit/coverage.h"

#include "analysis/cov/warnings.h"
#include "analysis/cov/words.h"
#include "api/failure.h"
#include "api/options.h"
#include "coverage/result/load.h"

struct pgo_coverage_report {
    pgo_cov_result result; /* its arena has all else */
    pgo_coverage_file *files;
    size_t file_count;
};

static pgo_string_list list_of(const char *const *items)
{
    size_t count = 0;
    while (items && items[count])
        count++;
    return (pgo_string_list){items, count};
}

static pgo_coverage_ratio public_ratio(pgo_cov_ratio ratio)
{
    return (pgo_coverage_ratio){ratio.covered, ratio.total};
}

static pgo_coverage_totals public_totals(const pgo_cov_totals *totals)
{
    return (pgo_coverage_totals){
        public_ratio(totals->of[PGO_COV_LINES]), public_ratio(totals->of[PGO_COV_FUNCTIONS]),
        public_ratio(totals->of[PGO_COV_BRANCHES]), public_ratio(totals->of[PGO_COV_CONDITIONS])};
}

static void add_file(pgo_coverage_report *report, const pgo_result_file *file, pgo_failure *err)
{
    const pgo_result_items *items = &file->listed;
    pgo_arena *arena = &report->result.arena;
    pgo_coverage_line *lines = PGO_ARENA_NEW(arena, pgo_coverage_line, items->line_count, err);
    pgo_coverage_function *functions =
        PGO_ARENA_NEW(arena, pgo_coverage_function, items->function_count, err);
    if (!lines || !functions)
        return;
    for (size_t i = 0, next_branch = 0; i < items->line_count; i++) {
        const pgo_result_line *line = &items->lines[i];
        pgo_cov_ratio sides = pgo_branches_in(items, line->number, &next_branch).sides;
        lines[i] = (pgo_coverage_line){line->number, line->count, public_ratio(sides)};
    }
    for (size_t i = 0; i < items->function_count; i++) {
        const pgo_result_function *f = &items->functions[i];
        functions[i] = (pgo_coverage_function){f->name.data, f->first_line, f->last_line, f->count};
    }
    report->files[report->file_count++] = (pgo_coverage_file){
        file->path.data,   file->local_path, public_totals(&items->totals), lines,
        items->line_count, functions,        items->function_count};
}

static void load(pgo_coverage_report *report, pgo_string_list inputs, const pgo_coverage_options *o,
                 pgo_failure *err)
{
    const pgo_cov_request request = {.from.paths = inputs,
                                     .tolerates_damage = o->skips_invalid,
                                     .root = o->root,
                                     .remapped = list_of(o->remap_path),
                                     .included = list_of(o->include),
                                     .excluded = list_of(o->exclude),
                                     .keeps_foreign = o->all_files,
                                     .ignores_markers = o->no_markers,
                                     .diff = o->diff,
                                     .needs_names = true,
                                     .needs_runs = o->finds_runs,
                                     .access = PGO_BINARY_COPIED,
                                     .threads = o->threads,
                                     .observer = o->observer};
    pgo_cov_result *result = &report->result;
    if (!pgo_cov_load(result, &request, err) || !pgo_warn_of_result(result, o->observer, err))
        return;
    report->files = PGO_ARENA_NEW(&result->arena, pgo_coverage_file, result->file_count, err);
    for (size_t i = 0; i < result->file_count && pgo_ok(err); i++)
        if (pgo_result_is_listed(&result->files[i]))
            add_file(report, &result->files[i], err);
}

pgo_coverage_report *pgo_coverage_open(const char *const *inputs, size_t count,
                                       const pgo_coverage_options *options, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_coverage_options o;
    pgo_coverage_report *report = NULL;
    if (pgo_take_options(&o, sizeof o, PGO_SIZE_THROUGH(pgo_coverage_options, diff), options, &err))
        report = PGO_NEW(pgo_coverage_report, 1, &err);
    if (report)
        load(report, (pgo_string_list){inputs, count}, &o, &err);
    pgo_api_leave(&err, error);
    if (pgo_ok(&err))
        return report;
    pgo_coverage_close(report);
    return NULL;
}

void pgo_coverage_close(pgo_coverage_report *report)
{
    if (report)
        pgo_cov_result_free(&report->result);
    free(report);
}

pgo_coverage_totals pgo_coverage_totals_of(const pgo_coverage_report *report)
{
    return report ? public_totals(&report->result.totals) : (pgo_coverage_totals){0};
}

const pgo_coverage_file *pgo_coverage_file_at(const pgo_coverage_report *report, size_t index)
{
    return report && index < report->file_count ? &report->files[index] : NULL;
}

const char *pgo_coverage_next_run(const pgo_coverage_report *report, const pgo_coverage_file *file,
                                  uint32_t line, size_t *position)
{
    if (!report || !file)
        return NULL;
    const pgo_cov_result *result = &report->result;
    const pgo_result_items *items = &pgo_result_find_file(result, pgo_str_of(file->path))->whole;
    const pgo_result_line *found = pgo_result_line_from(items, line);
    if (found == items->lines + items->line_count || found->number != line)
        return NULL;
    while (*position < result->run_count) {
        const pgo_result_run *run = &result->runs[(*position)++];
        if (pgo_result_run_reaches(run, found->point))
            return run->path.data;
    }
    return NULL;
}
