/* The `check` command. */
#include "analysis/check/check.h"

#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/question.h"
#include "cli/switches.h"

typedef struct settings {
    cli_words binaries;
    const char *min_match;
    bool requires_sound, context_sensitive;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"binary", CLI_LIST, AT(binaries), "EXE",
     "Compare with a fresh build: instrumented, or for samples with debug information or probes",
     .role = CLI_READ},
    {"min-match", CLI_STRING, AT(min_match), "PERCENT",
     "Exit with status 3 if less of the counts match"},
    {"require-sound", CLI_FLAG, AT(requires_sound), NULL,
     "Exit with status 3 if the profile is not sound"},
    {"cs", CLI_FLAG, AT(context_sensitive), NULL, "Check the context-sensitive counts"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings)};

static bool examine(const cli_args *args, pgo_subject *subject, pgo_build *build, pgo_check *check,
                    pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    pgo_subject_options how = {cli_load_options(args, err), s->context_sensitive};
    how.load.tolerates_damage = true;
    how.load.threads = cli_question_of(args)->threads;
    if (!pgo_subject_load(subject, &how, err) ||
        !cli_check_overwrites_no_input(cli_question_of(args)->output, &subject->inputs, err) ||
        !pgo_check_soundness(check, err))
        return false;
    for (size_t i = 0; i < s->binaries.count; i++)
        if (!pgo_build_add(build, s->binaries.items[i], subject, &how, err))
            return false;
    return !s->binaries.count || pgo_check_match(check, build, err);
}

static int answer(const cli_args *args, const pgo_check *check, double least, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    const cli_question *question = cli_question_of(args);
    bool is_stale =
        cli_is_below(pgo_subject_share(check->subject, check->counts[PGO_MATCHED]), least);
    pgo_output output;
    if (pgo_output_open(&output, question->output, err))
        (question->as_json ? pgo_put_check_json : pgo_put_check)(&output.buffer, check,
                                                                 question->top);
    if (is_stale && !question->as_json)
        pgo_putf(&output.buffer, "\nThe match falls short of --min-match %s.\n", s->min_match);
    pgo_output_close(&output);
    return is_stale || (s->requires_sound && !pgo_check_is_sound(check)) ? CLI_FELL_SHORT : 0;
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    double least = 0;
    if (!cli_has_inputs(args))
        return pgo_fail(err, PGO_INVALID, "expected a profile. See %s check --help", args->program);
    if (!cli_parse_percent("min-match", s->min_match, &least, err) ||
        !cli_reject_if(args, !s->binaries.count, CLI_NAMES("min-match", "top"), "it needs --binary",
                       err))
        return 1;
    pgo_subject subject = {cli_input_names(args)};
    pgo_build build = {0};
    pgo_check check = {&subject};
    int status =
        examine(args, &subject, &build, &check, err) ? answer(args, &check, least, err) : 1;
    pgo_check_free(&check);
    pgo_build_free(&build);
    pgo_subject_free(&subject);
    return status;
}

const cli_command cli_check_command = {
    .name = "check",
    .summary = "Tell whether a profile is sound, and how much of it still matches a build.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "app.profdata --binary build/app-instrumented --min-match 95",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group,
                                         &cli_question_group, NULL},
    .run = run,
};
