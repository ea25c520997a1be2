/* The `show` command. */
#include "analysis/show/correlation.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/memprof_options.h"
#include "cli/overwrite.h"
#include "cli/sample_options.h"
#include "cli/show_checks.h"
#include "cli/switches.h"

enum { BOTH_KINDS = CLI_INSTR | CLI_SAMPLE };

typedef struct settings {
    pgo_show_options show;
    const char *output;
    cli_words cutoffs;
    int kind;
    unsigned max_warnings;
    bool json;
} settings;

#define AT(field) offsetof(settings, field)

static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o",
     .role = CLI_OUTPUT},
    {"topn", CLI_U64, AT(show.top), "N", "List the N hottest functions", .kinds = BOTH_KINDS},
    {"hot-func-list", CLI_FLAG, AT(show.hot_functions), NULL,
     "List the functions that compilers take for hot", .kinds = BOTH_KINDS},
    {"profile-summary-cutoff-hot", CLI_UNSIGNED, AT(show.hot.cutoff), "MILLIONTHS",
     "Hot are the largest counts that make up this share of all (990000)", .kinds = CLI_INSTR,
     .hidden = true},
    {"profile-summary-hot-count", CLI_U64, AT(show.hot.count), "N", "Hot are counts from N",
     .kinds = CLI_INSTR, .hidden = true},
    {"all-functions", CLI_FLAG, AT(show.all_functions), NULL, "Tell of every function",
     .kinds = BOTH_KINDS},
    {"function", CLI_STRING, AT(show.function), "TEXT", "Tell of those whose names contain TEXT",
     .kinds = BOTH_KINDS},
    {"counts", CLI_FLAG, AT(show.counts), NULL, "With their counts", .kinds = BOTH_KINDS},
    {"ic-targets", CLI_FLAG, AT(show.call_targets), NULL, "With their indirect calls' targets",
     .kinds = BOTH_KINDS},
    {"memop-sizes", CLI_FLAG, AT(show.memop_sizes), NULL,
     "With the sizes given to memcpy and the like", .kinds = CLI_INSTR},
    {"show-vtables", CLI_FLAG, AT(show.vtables), NULL, "With the vtables that they used",
     .kinds = CLI_INSTR},
    {"text", CLI_FLAG, AT(show.as_text), NULL, "Print them as a text profile", .kinds = BOTH_KINDS},
    {"value-cutoff", CLI_U64, AT(show.value_cutoff), "N",
     "Pass over functions whose counts are all below N", .kinds = BOTH_KINDS},
    {"list-below-cutoff", CLI_FLAG, AT(show.list_below_cutoff), NULL, "List only those instead",
     .kinds = BOTH_KINDS},
    {"covered", CLI_FLAG, AT(show.covered), NULL, "Print only the names of the functions that ran",
     .kinds = BOTH_KINDS},
    {"demangle", CLI_FLAG, AT(show.demangle), NULL, "Make C++ and Rust names readable",
     .kinds = BOTH_KINDS},
    {"json", CLI_FLAG, AT(json), NULL, "Print the functions as JSON"},
    {"showcs", CLI_FLAG, AT(show.context_sensitive), NULL, "Show the context-sensitive records",
     .kinds = CLI_INSTR},
    {"detailed-summary", CLI_FLAG, AT(show.detailed_summary), NULL,
     "Show how the counts are distributed", .kinds = BOTH_KINDS},
    {"detailed-summary-cutoffs", CLI_LIST, AT(cutoffs), "N,...", "At these millionths of the total",
     .kinds = BOTH_KINDS},
    {"binary-ids", CLI_FLAG, AT(show.build_ids), NULL, "List the build ids of the programs",
     .kinds = CLI_INSTR},
    {"profile-version", CLI_FLAG, AT(show.version), NULL, "Show the version of the format",
     .kinds = CLI_INSTR},
    {"temporal-profile-traces", CLI_FLAG, AT(show.traces), NULL, "List the temporal traces",
     .kinds = CLI_INSTR},
    {"memory", CLI_SELECT, AT(kind), NULL, "Show the MemProf data", .number = CLI_MEMORY},
    {"instr", CLI_SELECT, AT(kind), NULL, "Insist on an instrumented profile", .number = CLI_INSTR,
     .hidden = true},
    {"sample", CLI_SELECT, AT(kind), NULL, "Insist on a sample profile", .number = CLI_SAMPLE,
     .hidden = true},
    {"show-sec-info-only", CLI_FLAG, AT(show.sections), NULL,
     "Print only the table of a sample profile's sections", .kinds = CLI_SAMPLE, .hidden = true},
    {"show-prof-sym-list", CLI_FLAG, AT(show.symbol_list), NULL, "List the symbols too",
     .hidden = true},
    {"max-debug-info-correlation-warnings", CLI_UNSIGNED, AT(max_warnings), "N",
     "Warn at most N times of a program (default 5; 0: no limit)", .hidden = true},
    {"show-format", CLI_CHOICE, AT(show.format), "text|json|yaml", "The form of the output",
     .hidden = true},
    {0},
};

static const cli_group group = {"Options", options, sizeof(settings),
                                &(settings){.output = "-",
                                            .show.hot.cutoff = PGO_HOT_CUTOFF,
                                            .max_warnings = PGO_DEFAULT_CORRELATION_WARNINGS}};

typedef PGO_VEC(uint32_t) cutoff_list;

static bool parse_cutoffs(const cli_words *words, cutoff_list *cutoffs, pgo_failure *err)
{
    for (size_t i = 0; i < words->count; i++) {
        for (pgo_str word, rest = pgo_str_of(words->items[i]); rest.size;) {
            uint64_t cutoff;
            pgo_str_split(rest, ',', &word, &rest);
            if (!pgo_str_to_u64(word, 0, &cutoff) || cutoff > PGO_CUTOFF_SCALE)
                return pgo_fail(err, PGO_INVALID,
                                "--detailed-summary-cutoffs takes numbers up to %d, not '%.*s'",
                                PGO_CUTOFF_SCALE, PGO_STR_ARG(word));
            if (!PGO_PUSH(cutoffs, err, (uint32_t)cutoff))
                return false;
        }
    }
    pgo_sort(cutoffs->items, cutoffs->count, sizeof *cutoffs->items, pgo_order_u32);
    return true;
}

static const unsigned option_kinds[] = {[PGO_SHOW_COUNTERS] = CLI_INSTR,
                                        [PGO_SHOW_SAMPLES] = CLI_SAMPLE,
                                        [PGO_SHOW_MEMORY] = CLI_MEMORY};

static pgo_show_kind kind_of(const settings *s, const pgo_encoded_profile *profile)
{
    for (size_t kind = 0; kind < PGO_COUNT(option_kinds); kind++)
        if (option_kinds[kind] == (unsigned)s->kind)
            return (pgo_show_kind)kind;
    return pgo_show_kind_of(profile);
}

static void show_profile(const cli_args *args, settings *s, pgo_encoded_profile *profile,
                         pgo_buffer *out)
{
    pgo_failure *err = out->err;
    pgo_show_kind kind = kind_of(s, profile);
    if (profile->content != PGO_CONTENT_UNKNOWN)
        cli_check_kinds(args, option_kinds[kind], err);
    if (s->show.load.correlation.path_count == 0)
        cli_reject(args, "max-debug-info-correlation-warnings", "it needs --debug-info", err);
    if (!pgo_ok(err) || !cli_check_show_options(args, kind, &s->show, err))
        return;
    pgo_show *show = pgo_show_open(profile, kind, &s->show, out);
    if (show && cli_check_show_facts(args, kind, &s->show, pgo_show_facts_of(show), err))
        pgo_show_put(show);
    pgo_show_close(show);
    if (err->status == PGO_UNRECOGNIZED && kind == PGO_SHOW_COUNTERS && args->as_llvm)
        pgo_failure_append(err, "\nPerhaps you forgot to use the --sample or --memory option?");
}

static void load_and_show(const cli_args *args, settings *s, pgo_buffer *out)
{
    pgo_failure *err = out->err;
    const cli_memprof_settings *memprof = cli_settings(args, &cli_memprof_group);
    s->show.load = cli_load_options(args, err);
    s->show.load.correlation.max_warnings = s->max_warnings;
    s->show.load.sample = cli_sample_read_options(args);
    s->show.load.profiled_binaries = cli_profiled_binaries(args);
    s->show.grouping = cli_sample_grouping(args);
    s->show.thresholds = memprof->thresholds;
    cutoff_list cutoffs = {0};
    parse_cutoffs(&s->cutoffs, &cutoffs, err);
    s->show.cutoffs = cutoffs.items;
    s->show.cutoff_count = cutoffs.count;

    const pgo_input_names from = cli_input_names(args);
    pgo_encoded_profile profile;
    if (pgo_load_encoded(&profile, &from, &s->show.load, err) &&
        cli_check_overwrites_no_input(s->output, &profile.sum.inputs, err))
        show_profile(args, s, &profile, out);
    pgo_encoded_profile_close(&profile);
    free(cutoffs.items);
}

static void show_debug_info(const cli_args *args, const settings *s, const cli_words *programs,
                            pgo_buffer *out)
{
    pgo_failure *err = out->err;
    pgo_debug_info_view view = {.is_yaml = s->show.format == PGO_SHOW_YAML,
                                .lists_names = s->show.symbol_list,
                                .shows_size = s->show.detailed_summary,
                                .max_warnings = s->max_warnings};
    if (s->show.format == PGO_SHOW_JSON)
        pgo_failure_set(err, PGO_INVALID,
                        "JSON output is not supported for debug info correlation");
    cli_reject_others(args,
                      CLI_NAMES("output", "debug-info", "show-format", "detailed-summary",
                                "show-prof-sym-list", "max-debug-info-correlation-warnings"),
                      "--debug-info shows a program, not a profile", err);
    cli_reject_if(args, view.is_yaml, CLI_NAMES("detailed-summary", "show-prof-sym-list"),
                  "YAML has one form", err);
    if (pgo_ok(err))
        pgo_show_debug_info(programs->items, programs->count, &view, args->observer, out);
}

static int run(const cli_args *args, pgo_failure *err)
{
    settings *s = cli_settings(args, &group);
    const cli_programs *correlated = cli_settings(args, &cli_programs_group);
    const cli_words *programs = &correlated->debug_info;
    /* With a profile, pgokit correlates it. LLVM shows the program all the same. */
    bool shows_programs = programs->count && (args->as_llvm || !cli_has_inputs(args));
    if (s->json)
        s->show.format = PGO_SHOW_JSON;
    if (!cli_has_inputs(args) && programs->count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "the positional argument '<profdata-file>' is required unless "
                        "'--debug-info' is provided");
    if (args->as_llvm && args->operands.count > 1)
        return pgo_fail(err, PGO_INVALID,
                        "Too many positional arguments specified! Merge them to see their sum.");
    const cli_words *named = args->operands.count ? &args->operands : programs;
    for (size_t i = 0; i < named->count; i++)
        if (pgo_output_is_input(s->output, named->items[i]))
            return pgo_fail(err, PGO_INVALID,
                            "%s show: Input file name cannot be the same as the output file name!",
                            args->program);
    for (size_t i = 0; shows_programs && i < args->operands.count; i++)
        pgo_warn(args->observer, "%s is not read: --debug-info shows only the program's records",
                 args->operands.items[i]);
    pgo_output output;
    if (pgo_output_open(&output, s->output, err)) {
        if (shows_programs)
            show_debug_info(args, s, programs, &output.buffer);
        else
            load_and_show(args, s, &output.buffer);
    }
    pgo_output_close(&output);
    return 0;
}

const cli_command cli_show_command = {
    .name = "show",
    .summary = "Print what a profile holds.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "--topn=10 app.profdata",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group,
                                         &cli_memprof_group, &cli_sample_input_group, NULL},
    .run = run,
};
