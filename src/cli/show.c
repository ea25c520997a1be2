/* The `show` command. */
#include "cli/show.h"

#include "analysis/show/memory.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/memprof_options.h"
#include "cli/sample_options.h"
#include "cli/switches.h"
#include "instr/correlate/correlate.h"
#include "merge/classify.h"
#include "profile/inputs.h"
#include "profile/summary.h"

enum { BOTH_KINDS = CLI_INSTR | CLI_SAMPLE };

typedef struct settings {
    pgo_instr_show_options view;
    const char *output;
    cli_words cutoffs, debug_info;
    int kind, format;
    unsigned max_warnings;
    bool json, symbol_list, sections;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o",
     .role = CLI_OUTPUT},
    {"topn", CLI_U64, AT(view.top), "N", "List the N hottest functions", .kinds = BOTH_KINDS},
    {"hot-func-list", CLI_FLAG, AT(view.hot_functions), NULL,
     "List the functions that compilers take for hot", .kinds = BOTH_KINDS},
    {"profile-summary-cutoff-hot", CLI_UNSIGNED, AT(view.hot.cutoff), "MILLIONTHS",
     "Hot are the largest counts that make up this share of all (990000)", .kinds = CLI_INSTR,
     .hidden = true},
    {"profile-summary-hot-count", CLI_U64, AT(view.hot.count), "N", "Hot are counts from N",
     .kinds = CLI_INSTR, .hidden = true},
    {"all-functions", CLI_FLAG, AT(view.all_functions), NULL, "Tell of every function",
     .kinds = BOTH_KINDS},
    {"function", CLI_STRING, AT(view.function), "TEXT", "Tell of those whose names contain TEXT",
     .kinds = BOTH_KINDS},
    {"counts", CLI_FLAG, AT(view.counts), NULL, "With their counts", .kinds = BOTH_KINDS},
    {"ic-targets", CLI_FLAG, AT(view.call_targets), NULL, "With their indirect calls' targets",
     .kinds = BOTH_KINDS},
    {"memop-sizes", CLI_FLAG, AT(view.memop_sizes), NULL,
     "With the sizes given to memcpy and the like", .kinds = CLI_INSTR},
    {"show-vtables", CLI_FLAG, AT(view.vtables), NULL, "With the vtables that they used",
     .kinds = CLI_INSTR},
    {"text", CLI_FLAG, AT(view.as_text), NULL, "Print them as a text profile", .kinds = BOTH_KINDS},
    {"value-cutoff", CLI_U64, AT(view.value_cutoff), "N",
     "Pass over functions whose counts are all below N", .kinds = BOTH_KINDS},
    {"list-below-cutoff", CLI_FLAG, AT(view.list_below_cutoff), NULL, "List only those instead",
     .kinds = BOTH_KINDS},
    {"covered", CLI_FLAG, AT(view.covered), NULL, "Print only the names of the functions that ran",
     .kinds = BOTH_KINDS},
    {"demangle", CLI_FLAG, AT(view.demangle), NULL, "Make C++ and Rust names readable",
     .kinds = BOTH_KINDS},
    {"json", CLI_FLAG, AT(json), NULL, "Print the functions as JSON"},
    {"showcs", CLI_FLAG, AT(view.context_sensitive), NULL, "Show the context-sensitive records",
     .kinds = CLI_INSTR},
    {"detailed-summary", CLI_FLAG, AT(view.detailed_summary), NULL,
     "Show how the counts are distributed", .kinds = BOTH_KINDS},
    {"detailed-summary-cutoffs", CLI_LIST, AT(cutoffs), "N,...",
     "At these millionths of the total", .kinds = BOTH_KINDS},
    {"binary-ids", CLI_FLAG, AT(view.build_ids), NULL, "List the build ids of the programs",
     .kinds = CLI_INSTR},
    {"profile-version", CLI_FLAG, AT(view.version), NULL, "Show the version of the format",
     .kinds = CLI_INSTR},
    {"temporal-profile-traces", CLI_FLAG, AT(view.traces), NULL, "List the temporal traces",
     .kinds = CLI_INSTR},
    {"memory", CLI_SELECT, AT(kind), NULL, "Show the MemProf data", .number = CLI_MEMORY},
    {"instr", CLI_SELECT, AT(kind), NULL, "Insist on an instrumented profile", .number = CLI_INSTR,
     .hidden = true},
    {"sample", CLI_SELECT, AT(kind), NULL, "Insist on a sample profile", .number = CLI_SAMPLE,
     .hidden = true},
    {"show-sec-info-only", CLI_FLAG, AT(sections), NULL,
     "Print only the table of a sample profile's sections", .kinds = CLI_SAMPLE, .hidden = true},
    {"debug-info", CLI_LIST, AT(debug_info), "PROGRAM",
     "Instead of a profile, show the records in a program's debug information; may be repeated",
     .role = CLI_READ},
    {"show-prof-sym-list", CLI_FLAG, AT(symbol_list), NULL, "List the symbols too", .hidden = true},
    {"max-debug-info-correlation-warnings", CLI_UNSIGNED, AT(max_warnings), "N",
     "Warn at most N times of that program (default 5; 0: no limit)", .hidden = true},
    {"show-format", CLI_CHOICE, AT(format), "text|json|yaml", "The form of the output",
     .hidden = true},
    {0},
};
/* clang-format on */

static const cli_group group = {
    "Options", options, sizeof(settings),
    &(settings){.output = "-", .view.hot.cutoff = PGO_HOT_CUTOFF, .max_warnings = 5}};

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

static void show_memory(const cli_args *args, const settings *s, pgo_source *source,
                        const char *path, pgo_buffer *out)
{
    const cli_memprof_settings *memprof = cli_settings(args, &cli_memprof_group);
    bool is_raw = pgo_classify(source, out->err) == PGO_CONTENT_RAW_MEMPROF;
    const char *no_summary =
        pgo_memory_has_summary(source) ? "the profile has a summary of its own" : NULL;
    if (s->format == CLI_SHOW_JSON)
        pgo_failure_set(out->err, PGO_INVALID, "JSON output is not supported for MemProf");
    else if (cli_check_memprof_input(args, is_raw, no_summary, out->err))
        pgo_show_memory(source, path, cli_profiled_binaries(args), &memprof->thresholds, out);
}

static unsigned kind_of(const settings *s, pgo_content content)
{
    if (s->kind)
        return (unsigned)s->kind;
    if (content == PGO_CONTENT_SAMPLE)
        return CLI_SAMPLE;
    return 1U << content & PGO_ONLY_MEMPROF_CONTENTS ? CLI_MEMORY : CLI_INSTR;
}

static void show_functions(const cli_args *args, const settings *s, unsigned kind,
                           pgo_source *source, const char *path, pgo_buffer *out)
{
    cli_show show = {args,   s->view, (cli_show_format)s->format, s->symbol_list, s->sections, path,
                     source, out};
    pgo_instr_show_options *view = &show.view;
    bool has_filter = view->function && *view->function;
    if (view->all_functions && has_filter)
        pgo_warn(args->observer, "-function argument ignored: showing all functions");
    if (view->all_functions || !has_filter)
        view->function = NULL;
    view->observer = args->observer;
    view->sharing = args->as_llvm ? PGO_SHARED_REPEATED : PGO_SHARED_ONCE;
    cutoff_list cutoffs = {0};
    if (parse_cutoffs(&s->cutoffs, &cutoffs, out->err) &&
        cli_reject_if(args, !view->detailed_summary, CLI_NAMES("detailed-summary-cutoffs"),
                      "it needs --detailed-summary", out->err) &&
        cli_reject_if(args,
                      kind == CLI_INSTR && (!view->hot_functions || s->format != CLI_SHOW_TEXT),
                      CLI_NAMES("profile-summary-cutoff-hot", "profile-summary-hot-count"),
                      "it needs --hot-func-list, without --json", out->err) &&
        cli_threshold(args, "profile-summary-cutoff-hot", "profile-summary-hot-count", &view->hot,
                      out->err)) {
        view->cutoffs = cutoffs.items;
        view->cutoff_count = cutoffs.count;
        (kind == CLI_SAMPLE ? cli_show_sample : cli_show_instr)(&show);
    }
    free(cutoffs.items);
}

static void show_profile(const cli_args *args, const settings *s, const char *path, pgo_buffer *out)
{
    pgo_failure *err = out->err;
    pgo_source source = {0};
    pgo_content content =
        pgo_source_open(&source, path, err) ? pgo_classify(&source, err) : PGO_CONTENT_UNKNOWN;
    pgo_failure_in(err, path);
    unsigned kind = kind_of(s, content);
    if (pgo_ok(err) && (content == PGO_CONTENT_UNKNOWN || cli_check_kinds(args, kind, err)) &&
        cli_reject(args, "max-debug-info-correlation-warnings", "it needs --debug-info", err)) {
        if (kind != CLI_MEMORY)
            show_functions(args, s, kind, &source, path, out);
        else if (cli_reject(args, "show-prof-sym-list", "only sample profiles have one", err))
            show_memory(args, s, &source, path, out);
    }
    pgo_source_free(&source);
}

static void show_debug_info(const cli_args *args, const settings *s, pgo_buffer *out)
{
    pgo_debug_info_view view = {.is_yaml = s->format == CLI_SHOW_YAML,
                                .lists_names = s->symbol_list,
                                .shows_size = s->view.detailed_summary,
                                .max_warnings = s->max_warnings};
    if (s->format == CLI_SHOW_JSON)
        pgo_failure_set(out->err, PGO_INVALID,
                        "JSON output is not supported for debug info correlation");
    else if (cli_reject_others(args,
                               CLI_NAMES("output", "debug-info", "show-format", "detailed-summary",
                                         "show-prof-sym-list",
                                         "max-debug-info-correlation-warnings"),
                               "--debug-info shows a program, not a profile", out->err) &&
             cli_reject_if(args, view.is_yaml, CLI_NAMES("detailed-summary", "show-prof-sym-list"),
                           "YAML has one form", out->err))
        pgo_show_debug_info(s->debug_info.items, s->debug_info.count, &view, args->observer, out);
}

static int run(const cli_args *args, pgo_failure *err)
{
    settings *s = cli_settings(args, &group);
    const cli_words *named = args->operands.count ? &args->operands : &s->debug_info;
    if (s->json)
        s->format = CLI_SHOW_JSON;
    if (named->count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "the positional argument '<profdata-file>' is required unless "
                        "'--debug-info' is provided");
    if (args->operands.count > 1)
        return pgo_fail(err, PGO_INVALID,
                        "Too many positional arguments specified! Merge them to see their sum.");
    for (size_t i = 0; i < named->count; i++)
        if (pgo_output_is_input(s->output, named->items[i]))
            return pgo_fail(err, PGO_INVALID,
                            "%s show: Input file name cannot be the same as the output file name!",
                            args->program);
    const char *path = named->items[0];
    if (s->debug_info.count && args->operands.count)
        pgo_warn(args->observer, "%s is not read: --debug-info shows only the program's records",
                 path);
    pgo_output output;
    if (pgo_output_open(&output, s->output, err)) {
        if (s->debug_info.count)
            show_debug_info(args, s, &output.buffer);
        else
            show_profile(args, s, path, &output.buffer);
    }
    pgo_output_close(&output);
    return 0;
}

const cli_command cli_show_command = {
    .name = "show",
    .summary = "Print what a profile holds.",
    .operands = "FILE",
    .example = "--topn=10 app.profdata",
    .groups = (const cli_group *const[]){&group, &cli_memprof_group, &cli_sample_input_group, NULL},
    .run = run,
};
