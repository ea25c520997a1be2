/* The `cov` command. */
#include "analysis/cov/baseline.h"
#include "analysis/cov/formats.h"
#include "analysis/cov/warnings.h"
#include "analysis/cov/words.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/cov_sources.h"
#include "cli/inputs.h"
#include "cli/question.h"
#include "cli/switches.h"
#include "coverage/result/load.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

typedef struct settings {
    const char *output;
    int format;
    bool as_json;
    enum { FAIL_IF_ANY, FAIL_IF_ALL } failure_mode;
    unsigned threads;
} settings;

typedef struct change_settings {
    const char *diff, *baseline;
    cli_words lines;
    const char *least[PGO_COV_SHOWN_UNITS];
    uint64_t most_lost;
} change_settings;

#define AT(field) offsetof(settings, field)
#define CHANGE_AT(field) offsetof(change_settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o",
     .role = CLI_OUTPUT},
    {"format", CLI_CHOICE, AT(format), PGO_COV_FORMAT_NAMES,
     "What to write (by the output's extension, else a table)"},
    {"json", CLI_FLAG, AT(as_json), NULL, "The same as --format json"},
    {"failure-mode", CLI_CHOICE, AT(failure_mode), "any|all",
     "Fail if any profile is invalid (the default), or only if all are"},
    {"num-threads", CLI_UNSIGNED, AT(threads), "N", "Use N threads instead of all cores", "j"},
    {0},
};

static const cli_option change_options[] = {
    {"diff", CLI_STRING, CHANGE_AT(diff), "PATCH",
     "Count only the lines that this unified diff adds; - is standard input", .role = CLI_READ},
    {"lines", CLI_LIST, CHANGE_AT(lines), "FILE:N[-M]", "Count only these lines"},
    {"baseline", CLI_STRING, CHANGE_AT(baseline), "LCOV",
     "Show the lines that this earlier report covered, and that no run reaches now",
     .role = CLI_RENEWED},
    {"min-lines", CLI_STRING, CHANGE_AT(least[0]), "PERCENT",
     "Exit with status 3 if less of the lines is covered"},
    {"min-functions", CLI_STRING, CHANGE_AT(least[1]), "PERCENT", "The same for functions"},
    {"min-branches", CLI_STRING, CHANGE_AT(least[2]), "PERCENT", "The same for branches"},
    {"min-mcdc", CLI_STRING, CHANGE_AT(least[3]), "PERCENT", "The same for MC/DC conditions"},
    {"max-lost", CLI_U64, CHANGE_AT(most_lost), "N",
     "Exit with status 3 if more lines lost coverage since the baseline"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings), &(settings){.output = "-"}};
static const cli_group change_group = {"A change, and its gate", change_options,
                                       sizeof(change_settings)};

/* NULL on failure. */
static const pgo_cov_format *choose_format(const cli_args *args, const settings *s,
                                           pgo_failure *err)
{
    int json = pgo_cov_format_of_name(".json"), named = pgo_cov_format_of_name(s->output);
    if (cli_given(args, "format")) {
        if (s->as_json && s->format != json)
            cli_reject(args, "json", "--format asks for something else", err);
        return pgo_ok(err) ? &pgo_cov_formats[s->format] : NULL;
    }
    if (s->as_json)
        return &pgo_cov_formats[json];
    if (named >= 0)
        return &pgo_cov_formats[named];
    if (strcmp(s->output, "-") == 0 || pgo_str_starts(pgo_str_of(s->output), "/dev/"))
        return &pgo_cov_formats[PGO_COV_TABLE];
    pgo_failure_set_in(err, s->output, PGO_INVALID,
                       "the name tells no format; give --format, or end it in .lcov, .info, .json, "
                       ".html, .xml, .md or .txt");
    return NULL;
}

static bool read_gate(const cli_args *args, pgo_cov_gate *gate, pgo_failure *err)
{
    const change_settings *c = cli_settings(args, &change_group);
    for (size_t i = 0; i < PGO_COV_SHOWN_UNITS; i++) {
        char name[32];
        snprintf(name, sizeof name, "min-%s", pgo_cov_shown_units[i].key);
        gate->least[i].is_set = c->least[i] != NULL;
        cli_parse_percent(name, c->least[i], &gate->least[i].share, err);
    }
    gate->limits_lost = cli_given(args, "max-lost");
    gate->most_lost = c->most_lost;
    cli_reject_if(args, !c->baseline, CLI_NAMES("max-lost"), "it needs --baseline", err);
    cli_reject_if(args, c->diff, CLI_NAMES("lines"), "--diff already chooses the lines", err);
    return pgo_ok(err);
}

/* 0 if the output is no terminal. */
static size_t width_of(const char *output)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize size;
    if (strcmp(output, "-") != 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

/* This goes to standard error, so that a person sees it whatever becomes of the output. */
static void conclude(const pgo_cov_answer *answer, const pgo_cov_format *format, pgo_failure *err)
{
    const pgo_cov_result *result = answer->result;
    pgo_buffer text = {.err = err};
    if (!format->tells_all)
        pgo_put_cov_footnotes(&text, result);
    if (answer->gate->is_set)
        pgo_put_gate_verdict(&text, answer->gate, result);
    fputs(pgo_buffer_text(&text).data, stderr);
    pgo_buffer_free(&text);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    const change_settings *c = cli_settings(args, &change_group);
    if (!cli_has_inputs(args))
        return pgo_fail(err, PGO_INVALID, "expected programs and their profiles. See %s cov --help",
                        args->program);
    pgo_cov_gate gate = {0};
    const pgo_cov_format *format = choose_format(args, s, err);
    if (!format || !read_gate(args, &gate, err))
        return 1;
    pgo_cov_request request = cli_cov_request(args);
    request.output = s->output;
    request.tolerates_damage = s->failure_mode == FAIL_IF_ALL;
    request.diff = c->diff;
    request.lines = (pgo_string_list){c->lines.items, c->lines.count};
    request.needs_names = format->needs_names;
    request.needs_runs = format->needs_runs;
    request.threads = s->threads;

    pgo_cov_result result;
    if (pgo_cov_load(&result, &request, err) && c->baseline)
        pgo_cov_compare_baseline(&result, c->baseline, &request, err);
    if (pgo_ok(err) && pgo_warn_of_result(&result, args->observer, err)) {
        pgo_cov_judge(&gate, &result);
        pgo_cov_answer answer = {&result, &gate, width_of(s->output), (uint64_t)time(NULL),
                                 s->threads};
        pgo_output output;
        cli_console_clear();
        if (pgo_output_open(&output, s->output, err))
            format->put(&output.buffer, &answer);
        if (pgo_output_close(&output))
            conclude(&answer, format, err);
    }
    pgo_cov_result_free(&result);
    return gate.has_failed ? CLI_FELL_SHORT : 0;
}

const cli_command cli_cov_command = {
    .name = "cov",
    .summary = "Report coverage straight from programs and their raw profiles, and gate a change.",
    .operands = "PROGRAM|PROFILE|DIRECTORY...",
    .example = "build/tests profiles/ -o coverage.lcov",
    .groups = (const cli_group *const[]){&group, &change_group, &cli_sources_group,
                                         &cli_inputs_group, NULL},
    .run = run,
};
