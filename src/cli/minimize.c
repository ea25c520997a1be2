/* The `minimize` command. */
#include "analysis/minimize/minimize.h"

#include "base/output.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/cov_sources.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/question.h"

#include <stdio.h>

typedef struct settings {
    enum { BY_COUNTERS, BY_LINES, BY_BRANCHES } unit;
    const char *overlap;
    enum { FAIL_IF_ANY, FAIL_IF_ALL } failure_mode;
} settings;

/* clang-format off */
static const cli_option options[] = {
    {"by", CLI_CHOICE, offsetof(settings, unit), "counters|lines|branches",
     "Keep every counter (the default), line, or line and branch; those need the programs too"},
    {"overlap", CLI_STRING, offsetof(settings, overlap), "PERCENT",
     "Instead of reaching every counter, stay this close to the distribution of all runs"},
    {"failure-mode", CLI_CHOICE, offsetof(settings, failure_mode), "any|all",
     "Fail if any input is invalid (the default), or only if all are"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings)};

/* The account goes to standard error, so that a person sees it while the list is piped on. */
static void answer(const cli_question *question, const pgo_runs *runs, pgo_failure *err)
{
    pgo_output output;
    if (pgo_output_open(&output, question->output, err)) {
        if (question->as_json)
            pgo_put_runs_json(&output.buffer, runs, question->top);
        else
            pgo_put_run_list(&output.buffer, runs);
    }
    cli_console_clear();
    if (!pgo_output_close(&output) || question->as_json)
        return;
    pgo_buffer account = {.err = err};
    pgo_put_run_account(&account, runs, question->top);
    fputs(pgo_buffer_text(&account).data, stderr);
    pgo_buffer_free(&account);
}

static bool read_runs(const cli_args *args, pgo_runs *runs, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    const cli_question *question = cli_question_of(args);
    if (s->unit != BY_COUNTERS) {
        pgo_cov_request request = cli_cov_request(args);
        request.output = question->output;
        request.tolerates_damage = s->failure_mode == FAIL_IF_ALL;
        request.threads = question->threads;
        if (!cli_reject(args, "overlap", "lines and branches have no distribution", err))
            return false;
        return pgo_runs_read_source(runs, request, s->unit == BY_BRANCHES, err);
    }
    for (const cli_option *option = cli_sources_group.options; option->name; option++)
        if (!cli_reject(args, option->name, "it needs --by=lines or --by=branches", err))
            return false;
    const pgo_input_names from = cli_input_names(args);
    pgo_load_options how = cli_load_options(args, err);
    how.tolerates_damage = s->failure_mode == FAIL_IF_ALL;
    how.threads = question->threads;
    return pgo_runs_read(runs, &from, &how, err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    const cli_question *question = cli_question_of(args);
    double goal = 0;
    if (!cli_parse_percent("overlap", s->overlap, &goal, err))
        return 1;
    if (!cli_has_inputs(args))
        return pgo_fail(err, PGO_INVALID, "no input files specified. See %s minimize --help",
                        args->program);
    pgo_runs runs = {0};
    if (read_runs(args, &runs, err) &&
        cli_check_overwrites_no_input(question->output, &runs.inputs, err)) {
        if (s->overlap)
            pgo_runs_blend(&runs, goal, err);
        else
            pgo_runs_cover(&runs, err);
    }
    if (pgo_ok(err))
        answer(question, &runs, err);
    pgo_runs_free(&runs);
    return 0;
}

const cli_command cli_minimize_command = {
    .name = "minimize",
    .summary = "List the few runs that are worth keeping.",
    .operands = "FILE|DIRECTORY...",
    .example = "profiles/ | pgokit merge -f - -o app.profdata",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group,
                                         &cli_question_group, &cli_sources_group, NULL},
    .run = run,
};
