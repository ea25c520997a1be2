/* llvm-cov show: source text with its counts, as text or HTML. */
#include "cli/llvm_cov/session.h"

#include "coverage/show/show.h"

#include <time.h>

typedef struct settings {
    pgo_cov_show_options show;
    bool shows_best_counts, shows_time;
    const char *watermarks;
} settings;

#define AT(field) offsetof(settings, field)

enum { MAX_TAB_SIZE = 1024 };

static const cli_option options[] = {
    {"show-line-counts", CLI_FLAG, AT(show.shows_line_counts), NULL,
     "The count of each line; only -show-regions on its own leaves it out"},
    {"show-regions", CLI_FLAG, AT(show.shows_region_counts), NULL, "The counts of regions"},
    {"show-line-counts-or-regions", CLI_FLAG, AT(shows_best_counts), NULL, "Both of those"},
    {"show-branches", CLI_CHOICE, AT(show.branches), "count|percent", "Which ways branches went",
     .number = PGO_COV_BRANCH_COUNTS},
    {"show-mcdc", CLI_FLAG, AT(show.shows_decisions), NULL, "The test vectors of each decision"},
    {"show-expansions", CLI_FLAG, AT(show.shows_expansions), NULL, "Each use of a macro"},
    {"show-instantiations", CLI_FLAG, AT(show.shows_instances), NULL,
     "Each instantiation of a function that has several (true)"},
    {"binary-counters", CLI_FLAG, AT(show.shows_only_bits), NULL, "1 for every count above 0"},
    {"output-dir", CLI_STRING, AT(show.directory), "DIR",
     "Write a page for each file, and an index, there", "o"},
    {"show-directory-coverage", CLI_FLAG, AT(show.has_index_per_folder), NULL,
     "An index for each directory of sources"},
    {"project-title", CLI_STRING, AT(show.title), "TEXT", "The first heading of each page"},
    {"show-created-time", CLI_FLAG, AT(shows_time), NULL,
     "Pages have the time of the profile (true)"},
    {"tab-size", CLI_UNSIGNED, AT(show.tab_size), "N", "HTML: the columns of a tab (2)"},
    {"coverage-watermark", CLI_STRING, AT(watermarks), "HIGH,LOW",
     "HTML: the percentages from which the index is green, and yellow (100,80)"},
    {0},
};

static const cli_group group = {
    "Options of show", options, sizeof(settings),
    &(settings){{.shows_instances = true, .tab_size = 2, .high_mark = 100, .low_mark = 80},
                .shows_time = true}};

static bool parse_mark(pgo_str text, const char *which, float *mark, pgo_failure *err)
{
    char *end;
    *mark = strtof(text.data, &end);
    return end == text.data + text.size ||
           pgo_fail(err, PGO_INVALID, "invalid number '%.*s', invalid value for '%s'",
                    PGO_STR_ARG(text), which);
}

static bool parse_watermarks(const char *text, pgo_cov_show_options *how, pgo_failure *err)
{
    pgo_str high, low;
    pgo_str_split(pgo_str_of(text), ',', &high, &low);
    if (high.size == 0 || low.size == 0)
        return pgo_fail(err, PGO_INVALID, "invalid argument '%s', must be in format 'high,low'",
                        text);
    if (!parse_mark(high, "high", &how->high_mark, err) ||
        !parse_mark(low, "low", &how->low_mark, err))
        return false;
    if (how->low_mark >= 0 && how->low_mark < how->high_mark && how->high_mark <= 100)
        return true;
    return pgo_fail(err, PGO_INVALID,
                    "invalid number range '%s', must be both high and low should be between 0-100, "
                    "and high > low",
                    text);
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* As in LLVM, naming -show-line-counts shows them, whatever its value. */
static bool choose_options(const cli_cov_session *session, pgo_cov_show_options *how,
                           pgo_failure *err)
{
    const settings *s = cli_settings(session->args, &group);
    const cli_cov_settings *common = session->settings;
    *how = s->show;
    if (common->format == CLI_COV_LCOV)
        return pgo_fail(err, PGO_INVALID, "lcov format should be used with 'llvm-cov export'.");
    if (unless_empty(s->watermarks) && !parse_watermarks(s->watermarks, how, err)) {
        pgo_failure_in(err, "-coverage-watermark");
        return false;
    }
    if (how->tab_size == 0 || how->tab_size > MAX_TAB_SIZE)
        return pgo_fail(err, PGO_INVALID, "-tab-size takes a number from 1 to %d", MAX_TAB_SIZE);
    how->shows_line_counts = cli_given(session->args, "show-line-counts") ||
                             !how->shows_region_counts || s->shows_best_counts;
    how->shows_region_counts |= s->shows_best_counts;
    how->is_html = common->format == CLI_COV_HTML;
    how->has_colors = session->table.has_colors;
    how->directory = unless_empty(how->directory);
    how->title = unless_empty(how->title);
    how->table = session->table;
    how->dumps = common->dumps;
    how->threads = common->threads;
    how->observer = session->args->observer;
    return true;
}

/* In `line`; NULL if there is no profile. */
static const char *created_line(const char *profile, char *line, size_t size)
{
    struct stat status;
    struct tm time;
    if (!profile || stat(profile, &status) != 0 || !localtime_r(&status.st_mtime, &time))
        return NULL;
    return strftime(line, size, "Created: %Y-%m-%d %H:%M", &time) ? line : NULL;
}

static void show(cli_cov_session *session, pgo_cov_show_options how, pgo_failure *err)
{
    const settings *s = cli_settings(session->args, &group);
    const pgo_coverage *coverage = &session->loaded.coverage;
    char line[64];
    if (s->shows_time && how.directory)
        how.created_line = created_line(session->settings->profile, line, sizeof line);
    how.local_paths = session->local_paths;
    if (session->file_choice.named.count == 0)
        cli_cov_default_to_all_files(session, err);
    bool *is_chosen = pgo_llvm_choose_instances(&session->function_choice, coverage, err);
    how.is_chosen = is_chosen;
    if (how.directory)
        cli_cov_set_totals(session, is_chosen, err);
    if (pgo_ok(err) && cli_cov_demangle(session, err))
        pgo_cov_show(&session->output.buffer, coverage, &session->files, &how);
    free(is_chosen);
}

static int run(const cli_args *args, pgo_failure *err)
{
    cli_cov_session session = {0};
    pgo_cov_show_options how;
    if (cli_cov_start(&session, args, err) && choose_options(&session, &how, err) &&
        cli_cov_load(&session, true, err))
        show(&session, how, err);
    return cli_cov_finish(&session);
}

const cli_command cli_cov_show_command = {
    .name = "show",
    .summary = "Print source files with the count of each line, or write them as pages.",
    .operands = CLI_COV_OPERANDS,
    .example = "./app -instr-profile=app.profdata -format=html -o coverage",
    .groups = (const cli_group *const[]){&group, &cli_cov_group, NULL},
    .run = run,
};
