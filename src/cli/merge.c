/* The `merge` command, and its options for every kind of profile. */
#include "cli/merge.h"

#include "cli/commands.h"
#include "merge/merge.h"

#include <unistd.h>

/* Most options go straight into the request. */
typedef struct settings {
    pgo_merge_request request;
    const char *max_skipped;
    cli_words moved_paths;
} settings;

#define AT(field) offsetof(settings, field)

static const cli_option options[] = {
    {"output", CLI_STRING, AT(request.output), "FILE", "Where to write; - is standard output", "o",
     .role = CLI_OUTPUT},
    {"text", CLI_SELECT, AT(request.format), NULL, "Write text", .number = PGO_MERGE_TEXT},
    {"binary", CLI_SELECT, AT(request.format), NULL,
     "Write an indexed, or a binary sample, profile", .number = PGO_MERGE_BINARY},
    {"extbinary", CLI_SELECT, AT(request.format), NULL,
     "Write an indexed, or an extended binary sample, profile (the default)",
     .number = PGO_MERGE_EXTBINARY},
    {"gcc", CLI_SELECT, AT(request.format), NULL, "Write a sample profile for gcc -fauto-profile",
     .number = PGO_MERGE_GCC},
    {"raw", CLI_SELECT, AT(request.format), NULL,
     "Write compact and raw profiles as one ordinary raw file", .number = PGO_MERGE_RAW},
    {"num-threads", CLI_UNSIGNED, AT(request.threads), "N", "Use N threads instead of all cores",
     "j"},
    {"failure-mode", CLI_CHOICE, AT(request.failure_mode), "any|all|warn",
     "Fail if any input is invalid (the default), if all are, or never"},
    {"max-skipped", CLI_STRING, AT(max_skipped), "N|N%",
     "Skip up to that many empty or invalid inputs, and fail beyond"},
    {"report", CLI_STRING, AT(request.report), "FILE", "Write what became of each input, as JSON",
     .role = CLI_SIDE_OUTPUT},
    {"consume", CLI_FLAG, AT(request.consume), NULL,
     "Add to the existing output, then delete the inputs"},
    {"function", CLI_STRING, AT(request.function), "REGEX", "Keep only the functions that match"},
    {"no-function", CLI_STRING, AT(request.no_function), "REGEX", "Drop the functions that match"},
    {"remapping-file", CLI_STRING, AT(request.remapping_file), "FILE",
     "Rename functions by lines of OLD NEW", "r", .role = CLI_READ},
    {"remap-path", CLI_LIST, AT(moved_paths), "OLD=NEW",
     "Move static functions from the source file or directory OLD to NEW"},
    {"instr", CLI_SELECT, AT(request.kind), NULL, "Insist on instrumented profiles",
     .number = PGO_INSTR_KIND, .hidden = true},
    {"sample", CLI_SELECT, AT(request.kind), NULL, "Insist on sample profiles",
     .number = PGO_SAMPLE_KIND, .hidden = true},
    {"dump-input-file-list", CLI_FLAG, AT(request.lists_inputs), NULL,
     "List the inputs with their weights, and do not merge", .hidden = true},
    {0},
};

const cli_group cli_merge_group = {"Options", options, sizeof(settings),
                                   &(settings){.request.output = "-"}};

static bool parse_max_skipped(const char *text, pgo_merge_request *request, pgo_failure *err)
{
    char *end;
    request->max_skipped = strtod(text, &end);
    request->skip_limit = *end == '%' ? PGO_SKIP_PERCENT : PGO_SKIP_COUNT;
    if (pgo_str_to_u64(pgo_str_of(text), 10, &(uint64_t){0}))
        return true;
    bool is_percent = end > text && strcmp(end, "%") == 0;
    if (is_percent && request->max_skipped >= 0 && request->max_skipped <= 100)
        return true;
    return pgo_fail(err, PGO_INVALID,
                    "--max-skipped takes a number of inputs or a percentage such as 5%%, not '%s'",
                    text);
}

/* These leave counts out, or put them where they cannot be told apart again. */
static bool check_lossless(const cli_args *args, pgo_failure *err)
{
    static const char *const lossy[] = {"function",
                                        "no-function",
                                        "remapping-file",
                                        "supplement-instr-with-sample",
                                        "memprof-random-hotness",
                                        "output-size-limit",
                                        "convert-sample-profile-layout",
                                        "sample-merge-cold-context",
                                        "sample-trim-cold-context"};
    for (size_t i = 0; i < PGO_COUNT(lossy); i++)
        if (cli_given(args, lossy[i]))
            return pgo_fail(err, PGO_INVALID,
                            "--%s drops or rewrites counts, and --consume would make that final; "
                            "do it in a second merge, to another file",
                            lossy[i]);
    return true;
}

/* The inputs are copied, not summed, so only the options that choose and judge them apply. */
static bool check_raw(const cli_args *args, pgo_failure *err)
{
    static const char *const editing[] = {"function", "no-function", "remapping-file", "remap-path",
                                          "sample"};
    const char *why = "--raw writes the profiles as they are";
    for (size_t i = 0; i < PGO_COUNT(editing); i++)
        cli_reject(args, editing[i], why, err);
    for (const cli_group *const *group = args->command->groups; *group; group++) {
        if (*group == &cli_merge_group || *group == &cli_inputs_group)
            continue;
        for (const cli_option *o = (*group)->options; o->name; o++)
            cli_reject(args, o->name, why, err);
    }
    return pgo_ok(err);
}

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool check_ranks(const pgo_merge_request *request, pgo_failure *err)
{
    if (request->consume)
        return pgo_fail(err, PGO_INVALID,
                        "--consume does not work across hosts, since no journal could replace the "
                        "output on one and delete inputs on others in one step; run 'pgokit merge "
                        "--consume' on each host, and merge what they write");
    if (request->format == PGO_MERGE_RAW)
        return pgo_fail(err, PGO_INVALID,
                        "--raw does not work across hosts: it copies every input, so nothing could "
                        "be summed on the way; run 'pgokit merge --raw' where the files are");
    bool reads_standard_input = request->is_local && is_standard_stream(request->from.list);
    for (size_t i = 0; i < request->from.paths.count; i++)
        reads_standard_input |= is_standard_stream(request->from.paths.items[i]);
    if (reads_standard_input)
        return pgo_fail(err, PGO_INVALID, "only rank 0 has a standard input; save it to a file");
    return true;
}

/* All that can be refused before any input is seen. */
static bool check_request(const cli_args *args, const pgo_merge_request *request, pgo_failure *err)
{
    if (request->ranks && !check_ranks(request, err))
        return false;
    if (request->consume && !check_lossless(args, err))
        return false;
    if (request->lists_inputs)
        return true;
    if (request->format != PGO_MERGE_TEXT && is_standard_stream(request->output) &&
        isatty(STDOUT_FILENO))
        return pgo_fail(err, PGO_INVALID,
                        "cannot write a non-text format profile to the terminal; give -o FILE or "
                        "--text");
    return request->format != PGO_MERGE_RAW || check_raw(args, err);
}

static bool complete_request(void *args, const pgo_merge_survey *survey, pgo_merge_request *request,
                             pgo_failure *err)
{
    if (request->format == PGO_MERGE_RAW)
        return true;
    if (survey->is_sampled)
        return cli_request_sample(args, request, err);
    return cli_request_instr(args, survey->contents, request, err);
}

static bool check_sample_sum(void *args, pgo_sample_traits traits, pgo_failure *err)
{
    const settings *s = cli_settings(args, &cli_merge_group);
    return cli_check_sample_sum(args, s->request.format, traits, err);
}

void cli_run_merge(const cli_args *args, pgo_rank_group *ranks, bool is_local, pgo_failure *err)
{
    const settings *s = cli_settings(args, &cli_merge_group);
    pgo_merge_request request = s->request;
    request.from = cli_input_names(args);
    request.moved_paths = (pgo_string_list){s->moved_paths.items, s->moved_paths.count};
    request.as_llvm = request.allows_empty = args->as_llvm;
    request.observer = args->observer;
    request.hooks = (pgo_merge_hooks){(void *)args, complete_request, check_sample_sum};
    request.ranks = ranks;
    request.is_local = is_local;
    if (!check_request(args, &request, err))
        return;
    if (request.lists_inputs)
        request.consume = false;
    if (s->max_skipped && !parse_max_skipped(s->max_skipped, &request, err))
        return;
    if (s->max_skipped && !cli_given(args, "failure-mode"))
        request.failure_mode = PGO_ONLY_WARN;

    pgo_merge_result result;
    pgo_merge(&request, &result, err);
    if (result.has_no_inputs)
        pgo_failure_append(err, ". See %s merge -help", args->program);
    pgo_merge_result_free(&result);
}

static int run(const cli_args *args, pgo_failure *err)
{
    cli_run_merge(args, NULL, false, err);
    return 0;
}

const cli_command cli_merge_command = {
    .name = "merge",
    .summary = "Merge profiles of any compiler version into one.",
    .operands = "FILE|DIRECTORY|@RESPONSE_FILE...",
    .example = "-o app.profdata profiles/",
    .groups = (const cli_group *const[]){CLI_MERGE_GROUPS, NULL},
    .renews_operands = true,
    .run = run,
};
