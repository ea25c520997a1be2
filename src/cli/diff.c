/* The `diff` command. */
#include "analysis/diff/diff.h"

#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/question.h"

typedef struct settings {
    const char *max_untrained;
    bool context_sensitive;
} settings;

/* clang-format off */
static const cli_option options[] = {
    {"max-untrained", CLI_STRING, offsetof(settings, max_untrained), "PERCENT",
     "Exit with status 3 if more of NEW's counts are on counters that OLD never reached"},
    {"cs", CLI_FLAG, offsetof(settings, context_sensitive), NULL,
     "Compare the context-sensitive counts"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings)};

static int answer(const cli_args *args, const pgo_diff *diff, double limit, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    const cli_question *question = cli_question_of(args);
    bool is_over = cli_is_below(limit, diff->untrained);
    pgo_output output;
    if (pgo_output_open(&output, question->output, err))
        (question->as_json ? pgo_put_diff_json : pgo_put_diff)(&output.buffer, diff, question->top);
    if (is_over && !question->as_json)
        pgo_putf(&output.buffer, "\nThe untrained work exceeds --max-untrained %s.\n",
                 s->max_untrained);
    pgo_output_close(&output);
    return is_over ? CLI_FELL_SHORT : 0;
}

static bool compare(const cli_args *args, pgo_subject sides[2], const pgo_subject_options *how,
                    pgo_diff *diff, pgo_failure *err)
{
    const cli_question *question = cli_question_of(args);
    if (!pgo_subjects_load(sides, 2, how, err))
        return false;
    for (int side = 0; side < 2; side++)
        if (!cli_check_overwrites_no_input(question->output, &sides[side].inputs, err))
            return false;
    return pgo_diff_compute(diff, question->threads, err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    double limit = 1;
    if (args->operands.count != 2)
        return pgo_fail(err, PGO_INVALID, "expected two profiles, OLD and NEW. See %s diff --help",
                        args->program);
    pgo_subject_options how = {cli_load_options(args, err), s->context_sensitive};
    how.load.threads = cli_question_of(args)->threads;
    if (!pgo_ok(err) || !cli_parse_percent("max-untrained", s->max_untrained, &limit, err))
        return 1;
    pgo_subject sides[] = {{pgo_one_path(&args->operands.items[0])},
                           {pgo_one_path(&args->operands.items[1])}};
    pgo_diff diff = {{&sides[PGO_BEFORE], &sides[PGO_AFTER]}};
    int status = 1;
    if (compare(args, sides, &how, &diff, err))
        status = answer(args, &diff, limit, err);
    pgo_diff_free(&diff);
    pgo_subject_free(&sides[PGO_BEFORE]);
    pgo_subject_free(&sides[PGO_AFTER]);
    return status;
}

const cli_command cli_diff_command = {
    .name = "diff",
    .summary = "Tell what changed between two profiles, and what training misses.",
    .operands = "OLD NEW",
    .example = "training.profdata production.profdata --max-untrained 5",
    .groups = (const cli_group *const[]){&group, &cli_programs_group, &cli_question_group, NULL},
    .run = run,
};
