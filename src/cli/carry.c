/* The `carry` command. */
#include "carry/carry.h"
#include "analysis/carry/account.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/question.h"
#include "instr/indexed/writer.h"

typedef struct settings {
    const char *from, *to;
    cli_question answer; /* its output is the profile */
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"from", CLI_STRING, AT(from), "MAP", "The map of the build that was trained", .role = CLI_READ},
    {"to", CLI_STRING, AT(to), "MAP", "The map of the changed code", .role = CLI_READ},
    {"output", CLI_STRING, AT(answer.output), "FILE", "Where to write the new profile", "o",
     .role = CLI_OUTPUT},
    {"json", CLI_FLAG, AT(answer.as_json), NULL, "Give the account in JSON"},
    {"top", CLI_U64, AT(answer.top), "N",
     "Show N rows of each list (5, or all in JSON); 0 shows all"},
    {"num-threads", CLI_UNSIGNED, AT(answer.threads), "N", "Use N threads instead of all cores",
     "j"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings)};

static bool require_counters(void *unused, const pgo_merge_survey *survey,
                             pgo_merge_request *request, pgo_failure *err)
{
    if (survey->is_sampled)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "a sample profile is not carried, since Clang mends it as it compiles; "
                        "give Clang -mllvm -salvage-stale-profile -mllvm -salvage-unused-profile");
    return pgo_require_counts(unused, survey, request, err);
}

static bool load(const cli_args *args, const pgo_input_names *names, pgo_merge_result *loaded,
                 pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    pgo_load_options how = cli_load_options(args, err);
    how.threads = s->answer.threads;
    pgo_merge_request request = pgo_model_request(names, &how);
    request.allows_empty = false;
    request.instr.keep_vtable_names = true;
    request.instr.max_traces = request.instr.max_trace_length = UINT64_MAX;
    request.hooks.surveyed = require_counters;
    return pgo_ok(err) && pgo_merge(&request, loaded, err) &&
           cli_check_overwrites_no_input(s->answer.output, &loaded->inputs, err);
}

static void write_results(const cli_args *args, const pgo_carry_result *result, pgo_failure *err)
{
    cli_question *answer = &((settings *)cli_settings(args, &group))->answer;
    cli_settle_top(args, answer);
    pgo_output profile, account;
    if (pgo_output_open(&profile, answer->output, err))
        pgo_write_indexed(result->profile,
                          &(pgo_indexed_options){answer->threads, .observer = args->observer},
                          &profile.buffer);
    if (pgo_output_open(&account, "-", err) && pgo_buffer_flush(&profile.buffer))
        (answer->as_json ? pgo_put_carry_account_json : pgo_put_carry_account)(&account.buffer,
                                                                               result, answer->top);
    pgo_output_close(&account);
    pgo_output_close(&profile);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    if (!cli_has_inputs(args) || !s->from || !s->to || !s->answer.output)
        return pgo_fail(err, PGO_INVALID,
                        "expected a profile, --from, --to and -o. See %s carry --help",
                        args->program);
    if (strcmp(s->answer.output, "-") == 0)
        return pgo_fail(err, PGO_INVALID, "standard output takes the account; give -o a file");
    pgo_input_names names = cli_input_names(args);
    pgo_merge_result loaded = {0};
    pgo_carry_result result = {0};
    if (load(args, &names, &loaded, err)) {
        pgo_carry_request request = {loaded.instr, pgo_label_of(&names), s->from,
                                     s->to,        s->answer.threads,    args->observer};
        if (pgo_carry(&request, &result, err))
            write_results(args, &result, err);
    }
    pgo_carry_result_free(&result);
    pgo_merge_result_free(&loaded);
    return 0;
}

const cli_command cli_carry_command = {
    .name = "carry",
    .summary = "Carry an instrumented profile over to changed code, without training again.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "old.profdata --from old.map --to new.map -o new.profdata",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group, NULL},
    .run = run,
};
