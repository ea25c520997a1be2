/* The `overlap` command. */
#include "analysis/overlap/instr.h"

#include "analysis/overlap/sample.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/sample_options.h"
#include "cli/switches.h"
#include "instr/reader.h"

typedef struct settings {
    pgo_instr_overlap_options view;
    const char *output;
    int kind;
    pgo_sample_overlap_options sample;
    bool demangle;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o",
     .role = CLI_OUTPUT},
    {"json", CLI_FLAG, AT(view.as_json), NULL, "Answer in JSON"},
    {"function", CLI_STRING, AT(view.function), "TEXT",
     "Also compare each function whose name contains TEXT"},
    {"value-cutoff", CLI_U64, AT(view.value_cutoff), "N",
     "Also compare each function that has a count of at least N in TEST"},
    {"cs", CLI_FLAG, AT(view.context_sensitive), NULL, "Compare the context-sensitive counts",
     .kinds = CLI_INSTR},
    {"similarity-cutoff", CLI_U64, AT(sample.similarity_cutoff), "MILLIONTHS",
     "Also compare each sampled function that is less alike than this", .kinds = CLI_SAMPLE},
    {"demangle", CLI_FLAG, AT(demangle), NULL, "Make the names of sampled functions readable",
     .kinds = CLI_SAMPLE},
    {"profile-summary-cutoff-hot", CLI_UNSIGNED, AT(sample.hot.cutoff), "MILLIONTHS",
     "Hot are the largest counts that make up this share of all (990000)", .kinds = CLI_SAMPLE,
     .hidden = true},
    {"profile-summary-hot-count", CLI_U64, AT(sample.hot.count), "N", "Hot are counts from N",
     .kinds = CLI_SAMPLE, .hidden = true},
    {"sample", CLI_SELECT, AT(kind), NULL, "Insist on sample profiles", .number = CLI_SAMPLE,
     .hidden = true},
    {"instr", CLI_SELECT, AT(kind), NULL, "Insist on instrumented profiles", .number = CLI_INSTR,
     .hidden = true},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings),
                                &(settings){.output = "-",
                                            .view.value_cutoff = UINT64_MAX,
                                            .sample.hot.cutoff = PGO_HOT_CUTOFF}};

static void compare_samples(const cli_args *args, settings *s, pgo_encoded_profile sides[2],
                            pgo_buffer *out)
{
    pgo_failure *err = out->err;
    s->sample.read = s->view.load.sample;
    s->sample.grouping = cli_sample_grouping(args);
    s->sample.function = s->view.function;
    s->sample.value_cutoff = s->view.value_cutoff;
    if (!cli_reject(args, "profile-symbol-list-cutoff", "only counts are compared", err) ||
        !cli_threshold(args, "profile-summary-cutoff-hot", "profile-summary-hot-count",
                       &s->sample.hot, err))
        return;
    pgo_sample_overlap overlap = {.paths = {sides[PGO_BASE].label, sides[PGO_TEST].label}};
    pgo_source *const sources[] = {&sides[PGO_BASE].source, &sides[PGO_TEST].source};
    if (pgo_sample_compare(&overlap, sources, &s->sample, err)) {
        cli_check_sample_input(args, overlap.profiles[PGO_BASE]->traits, false, err);
        if (!overlap.made_summary[PGO_BASE] && !overlap.made_summary[PGO_TEST])
            cli_reject(args, "profile-summary-contextless",
                       "the profiles have summaries of their own", err);
    }
    if (pgo_ok(err) && s->view.as_json)
        pgo_put_sample_overlap_json(out, &overlap, s->demangle);
    else if (pgo_ok(err))
        pgo_put_sample_overlap(out, &overlap, s->demangle);
    pgo_sample_overlap_free(&overlap);
}

static void compare_counters(const cli_args *args, const settings *s, pgo_encoded_profile sides[2],
                             pgo_buffer *out)
{
    if (s->view.context_sensitive && pgo_instr_is_front_end(&sides[PGO_BASE].source) &&
        pgo_instr_is_front_end(&sides[PGO_TEST].source))
        cli_reject(args, "cs", "front-end profiles have no context-sensitive records", out->err);
    if (pgo_ok(out->err))
        pgo_instr_overlap(&sides[PGO_BASE], &sides[PGO_TEST], &s->view, out);
}

static void compare(const cli_args *args, settings *s, pgo_encoded_profile sides[2],
                    pgo_buffer *out)
{
    /* The side that is sampled, if either is. */
    size_t sampled = sides[PGO_TEST].content == PGO_CONTENT_SAMPLE ? PGO_TEST : PGO_BASE;
    bool has_samples = sides[sampled].content == PGO_CONTENT_SAMPLE;
    if (has_samples && sides[!sampled].content == PGO_CONTENT_INSTR) {
        pgo_failure_set(out->err, PGO_INCOMPATIBLE,
                        "cannot compare the sample profile %s with the instrumented profile %s",
                        sides[sampled].label, sides[!sampled].label);
        return;
    }
    unsigned kind = has_samples ? CLI_SAMPLE : CLI_INSTR;
    if (s->kind)
        kind = (unsigned)s->kind;
    bool is_known = sides[PGO_BASE].content != PGO_CONTENT_UNKNOWN &&
                    sides[PGO_TEST].content != PGO_CONTENT_UNKNOWN;
    if (is_known && !cli_check_kinds(args, kind, out->err))
        return;
    if (kind == CLI_SAMPLE)
        compare_samples(args, s, sides, out);
    else
        compare_counters(args, s, sides, out);
}

static int run(const cli_args *args, pgo_failure *err)
{
    settings *s = cli_settings(args, &group);
    if (args->operands.count != 2)
        return pgo_fail(err, PGO_INVALID,
                        "expected two profiles, BASE and TEST. See %s overlap -help",
                        args->program);
    s->view.load = cli_load_options(args, err);
    s->view.load.sample = cli_sample_read_options(args);
    pgo_encoded_profile sides[2];
    for (size_t i = 0; i < 2; i++) {
        const pgo_input_names from = pgo_one_path(&args->operands.items[i]);
        if (pgo_load_encoded(&sides[i], &from, &s->view.load, err))
            cli_check_overwrites_no_profile(s->output, &sides[i], err);
    }
    if (pgo_ok(err)) {
        pgo_output output;
        if (pgo_output_open(&output, s->output, err))
            compare(args, s, sides, &output.buffer);
        pgo_output_close(&output);
    }
    pgo_encoded_profile_close(&sides[PGO_BASE]);
    pgo_encoded_profile_close(&sides[PGO_TEST]);
    return 0;
}

const cli_command cli_overlap_command = {
    .name = "overlap",
    .summary = "Measure how alike two profiles are.",
    .operands = "BASE TEST",
    .example = "training.profdata production.profdata",
    .groups =
        (const cli_group *const[]){&group, &cli_programs_group, &cli_sample_input_group, NULL},
    .run = run,
};
