/* The `merge` command, and its options for every kind of profile. */
#include "cli/merge.h"

#include "base/output.h"
#include "cli/commands.h"
#include "cli/memprof_options.h"
#include "cli/sample_options.h"
#include "merge/classify.h"
#include "merge/instr/raw_engine.h"

#include <unistd.h>

typedef struct settings {
    const char *output, *list, *report, *max_skipped, *remapping_file, *function, *no_function;
    cli_words weighted, moved_paths;
    int format, failure_mode, kind;
    unsigned threads;
    bool consume, dump_inputs;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Where to write; - is standard output", "o",
     .role = CLI_OUTPUT},
    {"input-files", CLI_STRING, AT(list), "LIST",
     "Take inputs from lines of [WEIGHT,]FILE; - is standard input", "f", .role = CLI_READ},
    {"weighted-input", CLI_LIST, AT(weighted), "WEIGHT,FILE", "Count FILE that many times"},
    {"text", CLI_SELECT, AT(format), NULL, "Write text", .number = CLI_TEXT},
    {"binary", CLI_SELECT, AT(format), NULL, "Write an indexed, or a binary sample, profile",
     .number = CLI_BINARY},
    {"extbinary", CLI_SELECT, AT(format), NULL,
     "Write an indexed, or an extended binary sample, profile (the default)",
     .number = CLI_EXTBINARY},
    {"gcc", CLI_SELECT, AT(format), NULL, "Write a sample profile for gcc -fauto-profile",
     .number = CLI_GCC},
    {"raw", CLI_SELECT, AT(format), NULL, "Write compact and raw profiles as one ordinary raw file",
     .number = CLI_RAW},
    {"num-threads", CLI_UNSIGNED, AT(threads), "N", "Use N threads instead of all cores", "j"},
    {"failure-mode", CLI_CHOICE, AT(failure_mode), "any|all|warn",
     "Fail if any input is invalid (the default), if all are, or never"},
    {"max-skipped", CLI_STRING, AT(max_skipped), "N|N%",
     "Skip up to that many empty or invalid inputs, and fail beyond"},
    {"report", CLI_STRING, AT(report), "FILE", "Write what became of each input, as JSON",
     .role = CLI_SIDE_OUTPUT},
    {"consume", CLI_FLAG, AT(consume), NULL, "Add to the existing output, then delete the inputs"},
    {"function", CLI_STRING, AT(function), "REGEX", "Keep only the functions that match"},
    {"no-function", CLI_STRING, AT(no_function), "REGEX", "Drop the functions that match"},
    {"remapping-file", CLI_STRING, AT(remapping_file), "FILE",
     "Rename functions by lines of OLD NEW", "r", .role = CLI_READ},
    {"remap-path", CLI_LIST, AT(moved_paths), "OLD=NEW",
     "Move static functions from the source file or directory OLD to NEW"},
    {"instr", CLI_SELECT, AT(kind), NULL, "Insist on instrumented profiles", .number = CLI_INSTR,
     .hidden = true},
    {"sample", CLI_SELECT, AT(kind), NULL, "Insist on sample profiles", .number = CLI_SAMPLE,
     .hidden = true},
    {"dump-input-file-list", CLI_FLAG, AT(dump_inputs), NULL,
     "List the inputs with their weights, and do not merge", .hidden = true},
    {0},
};
/* clang-format on */

const cli_group cli_merge_group = {"Options", options, sizeof(settings),
                                   &(settings){.output = "-"}};

static bool parse_max_skipped(const char *text, pgo_merge_job_options *job, pgo_failure *err)
{
    uint64_t count;
    char *end;
    job->max_skipped = strtod(text, &end);
    job->skip_limit = *end == '%' ? PGO_SKIP_PERCENT : PGO_SKIP_COUNT;
    if (pgo_str_to_u64(pgo_str_of(text), 10, &count) ||
        (end > text && strcmp(end, "%") == 0 && job->max_skipped >= 0 && job->max_skipped <= 100))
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

static bool job_options(const cli_args *args, const settings *s, pgo_merge_job_options *job,
                        pgo_failure *err)
{
    *job = (pgo_merge_job_options){.paths = args->operands.items,
                                   .path_count = args->operands.count,
                                   .weighted_paths = s->weighted.items,
                                   .weighted_path_count = s->weighted.count,
                                   .list = s->list && *s->list ? s->list : NULL,
                                   .output = s->output,
                                   .report = s->report,
                                   .consume = s->consume && !s->dump_inputs,
                                   .failure_mode = (pgo_failure_mode)s->failure_mode,
                                   .allows_empty = args->as_llvm,
                                   .threads = s->threads,
                                   .observer = args->observer};
    if (s->max_skipped && !cli_given(args, "failure-mode"))
        job->failure_mode = PGO_ONLY_WARN;
    if (s->consume && !check_lossless(args, err))
        return false;
    if (s->format != CLI_TEXT && !s->dump_inputs && strcmp(s->output, "-") == 0 &&
        isatty(STDOUT_FILENO))
        return pgo_fail(err, PGO_INVALID,
                        "cannot write a non-text format profile to the terminal; give -o FILE or "
                        "--text");
    return !s->max_skipped || parse_max_skipped(s->max_skipped, job, err);
}

static void dump_inputs(const pgo_inputs *inputs, pgo_failure *err)
{
    pgo_output output;
    if (pgo_output_open(&output, "-", err))
        for (size_t i = 0; i < inputs->list.count; i++)
            pgo_putf(&output.buffer, "%" PRIu64 ",%s\n", inputs->list.items[i].weight,
                     inputs->list.items[i].path);
    pgo_output_close(&output);
}

/* If no input tells, --gcc does, so that the message is about the inputs and not about it. */
static bool is_sampled(const settings *s, unsigned contents)
{
    if (s->kind)
        return s->kind == CLI_SAMPLE;
    return contents == 1U << PGO_CONTENT_UNKNOWN ? s->format == CLI_GCC
                                                 : contents & 1U << PGO_CONTENT_SAMPLE;
}

static void merge_inputs(const cli_args *args, const settings *s, pgo_merge_job *job,
                         pgo_failure *err)
{
    pgo_filter *filter = pgo_filter_new(s->function, s->no_function, err);
    pgo_remap *remap = s->remapping_file && *s->remapping_file && pgo_ok(err)
                           ? pgo_remap_read(s->remapping_file, err)
                           : NULL;
    pgo_path_map *paths = s->moved_paths.count
                              ? pgo_path_map_new(s->moved_paths.items, s->moved_paths.count, err)
                              : NULL;
    cli_merge merge = {args, job, (cli_format)s->format, remap, filter, paths};
    if (pgo_ok(err) && pgo_merge_job_classify(job, err)) {
        if ((is_sampled(s, job->contents) ? cli_merge_sample : cli_merge_instr)(&merge, err) &&
            pgo_ranks_is_leader(job->options->ranks))
            pgo_path_map_warn(paths, args->observer);
    }
    pgo_path_map_free(paths);
    pgo_remap_free(remap);
    pgo_filter_free(filter);
}

/* The inputs are copied, not summed, so only the options that choose and judge them apply. */
static void write_raw(const cli_args *args, pgo_merge_job *job, pgo_failure *err)
{
    static const char *const editing[] = {"function", "no-function", "remapping-file", "remap-path",
                                          "sample"};
    const char *why = "--raw writes the profiles as they are";
    for (size_t i = 0; i < PGO_COUNT(editing); i++)
        cli_reject(args, editing[i], why, err);
    for (const cli_group *const *other = args->command->groups; *other; other++)
        for (const cli_option *o = (*other)->options; *other != &cli_merge_group && o->name; o++)
            cli_reject(args, o->name, why, err);
    pgo_raw_engine engine = pgo_raw_engine_default();
    if (pgo_ok(err) && pgo_merge_job_classify(job, err))
        pgo_merge_job_run(job, &engine.engine, err);
}

static bool is_standard_input(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool suits_ranks(const cli_args *args, const settings *s, bool is_local, pgo_failure *err)
{
    if (s->consume)
        return pgo_fail(err, PGO_INVALID,
                        "--consume does not work across hosts, since no journal could replace the "
                        "output on one and delete inputs on others in one step; run 'pgokit merge "
                        "--consume' on each host, and merge what they write");
    if (s->format == CLI_RAW)
        return pgo_fail(err, PGO_INVALID,
                        "--raw does not work across hosts: it copies every input, so nothing could "
                        "be summed on the way; run 'pgokit merge --raw' where the files are");
    bool reads_standard_input = is_local && is_standard_input(s->list);
    for (size_t i = 0; i < args->operands.count; i++)
        reads_standard_input |= is_standard_input(args->operands.items[i]);
    return !reads_standard_input ||
           pgo_fail(err, PGO_INVALID, "only rank 0 has a standard input; save it to a file");
}

void cli_run_merge(const cli_args *args, pgo_rank_group *ranks, bool is_local, pgo_failure *err)
{
    const settings *s = cli_settings(args, &cli_merge_group);
    pgo_merge_job_options job_settings;
    if ((ranks && !suits_ranks(args, s, is_local, err)) ||
        !job_options(args, s, &job_settings, err))
        return;
    job_settings.ranks = ranks;
    job_settings.is_local = is_local;
    pgo_merge_job job;
    if (pgo_merge_job_open(&job, &job_settings, err)) {
        if (job.inputs.list.count == 0 && pgo_ranks_is_leader(ranks))
            pgo_failure_set(err, PGO_INVALID, "no input files specified. See %s merge -help",
                            args->program);
        else if (s->format == CLI_RAW && !s->dump_inputs)
            write_raw(args, &job, err);
        else if (!s->dump_inputs)
            merge_inputs(args, s, &job, err);
        else if (pgo_ranks_is_leader(ranks))
            dump_inputs(&job.inputs, err);
    }
    pgo_merge_job_close(&job, err);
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
