/* The `carry` command. */
#include "carry/carry.h"
#include "analysis/carry/account.h"
#include "base/output.h"
#include "carry/shift.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/question.h"
#include "instr/indexed/writer.h"

typedef struct settings {
    const char *from, *to, *diff;
    cli_words binaries;
    cli_question answer; /* its output is the profile */
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"from", CLI_STRING, AT(from), "MAP", "The map of the build that was trained", .role = CLI_READ},
    {"to", CLI_STRING, AT(to), "MAP", "The map of the changed code", .role = CLI_READ},
    {"binary", CLI_LIST, AT(binaries), "EXE",
     "For samples: a program or library that was recorded; may be repeated", .role = CLI_READ},
    {"diff", CLI_STRING, AT(diff), "FILE", "For samples: the unified diff of the sources since then",
     .role = CLI_READ},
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

static bool check_kind(void *context, const pgo_merge_survey *survey, pgo_merge_request *request,
                       pgo_failure *err)
{
    const settings *s = context;
    if (survey->is_sampled && !s->diff)
        return pgo_fail(err, PGO_INVALID,
                        "a sample profile is carried by --binary and --diff, and not by maps");
    return pgo_require_counts(NULL, survey, request, err);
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
    request.sample.drop_symbols = false;
    request.hooks = (pgo_merge_hooks){(void *)s, check_kind};
    return pgo_ok(err) && pgo_merge(&request, loaded, err) &&
           cli_check_overwrites_no_input(s->answer.output, &loaded->inputs, err);
}

static void put_profile(const cli_args *args, const pgo_merge_result *loaded,
                        const pgo_carry_result *result, pgo_buffer *out)
{
    unsigned threads = ((const settings *)cli_settings(args, &group))->answer.threads;
    if (loaded->sample)
        pgo_sample_write(loaded->sample, &(pgo_sample_write_options){.threads = threads}, out);
    else
        pgo_write_indexed(result->profile,
                          &(pgo_indexed_options){threads, .observer = args->observer}, out);
}

static void write_results(const cli_args *args, const pgo_merge_result *loaded,
                          const pgo_carry_result *result, pgo_failure *err)
{
    cli_question *answer = &((settings *)cli_settings(args, &group))->answer;
    cli_settle_top(args, answer);
    pgo_output profile, account;
    if (pgo_output_open(&profile, answer->output, err))
        put_profile(args, loaded, result, &profile.buffer);
    if (pgo_output_open(&account, "-", err) && pgo_buffer_flush(&profile.buffer))
        (answer->as_json ? pgo_put_carry_account_json : pgo_put_carry_account)(&account.buffer,
                                                                               result, answer->top);
    pgo_output_close(&account);
    pgo_output_close(&profile);
}

static bool carry(const cli_args *args, const pgo_merge_result *loaded, const char *label,
                  pgo_carry_result *result, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    if (loaded->sample)
        return pgo_shift_samples(&(pgo_shift_request){loaded->sample, label, s->binaries.items,
                                                      s->binaries.count, s->diff, args->observer},
                                 result, err);
    if (s->diff)
        return pgo_fail_in(
            err, label, PGO_INVALID,
            "an instrumented profile is carried by --from and --to, and not by a diff");
    return pgo_carry(&(pgo_carry_request){loaded->instr, label, s->from, s->to, s->answer.threads,
                                          args->observer},
                     result, err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    bool has_maps = s->from && s->to && !s->diff && !s->binaries.count;
    bool has_diff = s->diff && s->binaries.count && !s->from && !s->to;
    if (!cli_has_inputs(args) || !s->answer.output || !(has_maps || has_diff))
        return pgo_fail(err, PGO_INVALID,
                        "expected a profile, -o, and either --from and --to or, for samples, "
                        "--binary and --diff. See %s carry --help",
                        args->program);
    if (strcmp(s->answer.output, "-") == 0)
        return pgo_fail(err, PGO_INVALID, "standard output takes the account; give -o a file");
    pgo_input_names names = cli_input_names(args);
    pgo_merge_result loaded = {0};
    pgo_carry_result result = {0};
    if (load(args, &names, &loaded, err) &&
        carry(args, &loaded, pgo_label_of(&names), &result, err))
        write_results(args, &loaded, &result, err);
    pgo_carry_result_free(&result);
    pgo_merge_result_free(&loaded);
    return 0;
}

const cli_command cli_carry_command = {
    .name = "carry",
    .summary = "Carry a profile over to changed code, without training again.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "old.profdata --from old.map --to new.map -o new.profdata",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group, NULL},
    .run = run,
};
