/* The `overlap` command. */
#include "analysis/overlap/instr.h"

#include "analysis/overlap/sample.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/overwrite.h"
#include "cli/sample_options.h"
#include "cli/switches.h"
#include "instr/reader.h"
#include "merge/classify.h"
#include "profile/inputs.h"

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

static void compare_samples(const cli_args *args, settings *s, const pgo_input *inputs,
                            pgo_source *sources, pgo_buffer *out)
{
    pgo_sample_overlap overlap = {.paths = {inputs[0].path, inputs[1].path}};
    s->sample.read = cli_sample_read_options(args);
    s->sample.grouping = cli_sample_grouping(args);
    s->sample.function = s->view.function;
    s->sample.value_cutoff = s->view.value_cutoff;
    if (cli_reject(args, "profile-symbol-list-cutoff", "only counts are compared", out->err) &&
        cli_threshold(args, "profile-summary-cutoff-hot", "profile-summary-hot-count",
                      &s->sample.hot, out->err) &&
        pgo_sample_compare(&overlap, sources, &s->sample, out->err) &&
        cli_check_sample_input(args, overlap.profiles[PGO_BASE]->traits, false, out->err) &&
        (overlap.made_summary[PGO_BASE] || overlap.made_summary[PGO_TEST] ||
         cli_reject(args, "profile-summary-contextless", "the profiles have summaries of their own",
                    out->err)))
        (s->view.as_json ? pgo_put_sample_overlap_json : pgo_put_sample_overlap)(out, &overlap,
                                                                                 s->demangle);
    pgo_sample_overlap_free(&overlap);
}

static void compare(const cli_args *args, settings *s, const pgo_input *inputs, pgo_buffer *out)
{
    pgo_failure *err = out->err;
    pgo_source sources[2] = {0};
    pgo_content contents[2] = {0};
    for (size_t i = 0; i < 2 && pgo_ok(err); i++) {
        if (pgo_input_open(&inputs[i], &sources[i], err))
            contents[i] = pgo_classify(&sources[i], err);
        pgo_failure_in(err, inputs[i].path);
    }
    size_t sampled = contents[1] == PGO_CONTENT_SAMPLE; /* the side that is, if either is */
    bool has_samples = contents[sampled] == PGO_CONTENT_SAMPLE;
    unsigned kind = s->kind ? (unsigned)s->kind : has_samples ? CLI_SAMPLE : CLI_INSTR;
    if (has_samples && contents[!sampled] == PGO_CONTENT_INSTR)
        pgo_failure_set(err, PGO_INCOMPATIBLE,
                        "cannot compare the sample profile %s with the instrumented profile %s",
                        inputs[sampled].path, inputs[!sampled].path);
    bool is_unknown = contents[0] == PGO_CONTENT_UNKNOWN || contents[1] == PGO_CONTENT_UNKNOWN;
    if (pgo_ok(err) && (is_unknown || cli_check_kinds(args, kind, err))) {
        if (kind == CLI_SAMPLE)
            compare_samples(args, s, inputs, sources, out);
        else if (!s->view.context_sensitive || !pgo_instr_is_front_end(&sources[0]) ||
                 !pgo_instr_is_front_end(&sources[1]) ||
                 cli_reject(args, "cs", "front-end profiles have no context-sensitive records",
                            err))
            pgo_instr_overlap(&inputs[0], &inputs[1], &s->view, out);
    }
    pgo_source_free(&sources[0]);
    pgo_source_free(&sources[1]);
}

static int run(const cli_args *args, pgo_failure *err)
{
    settings *s = cli_settings(args, &group);
    s->view.observer = args->observer;
    s->view.sharing = args->as_llvm ? PGO_SHARED_REPEATED : PGO_SHARED_ONCE;
    pgo_inputs inputs = {0};
    for (size_t i = 0; i < args->operands.count && pgo_ok(err); i++)
        pgo_inputs_add(&inputs, args->operands.items[i], 1, err);
    if (args->operands.count != 2 || inputs.list.count != 2) {
        pgo_failure_set(err, PGO_INVALID,
                        "expected two profiles, BASE and TEST. See %s overlap -help",
                        args->program);
    } else if (cli_check_overwrites_no_input(s->output, &inputs, err)) {
        pgo_output output;
        if (pgo_output_open(&output, s->output, err))
            compare(args, s, inputs.list.items, &output.buffer);
        pgo_output_close(&output);
    }
    pgo_inputs_free(&inputs);
    return 0;
}

const cli_command cli_overlap_command = {
    .name = "overlap",
    .summary = "Measure how alike two profiles are.",
    .operands = "BASE TEST",
    .example = "training.profdata production.profdata",
    .groups = (const cli_group *const[]){&group, &cli_sample_input_group, NULL},
    .run = run,
};
