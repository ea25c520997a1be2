/* The `overlap` command. */
#include "instr/overlap.h"

#include "base/output.h"
#include "cli/commands.h"
#include "merge/inputs.h"

typedef struct settings {
    pgo_instr_overlap_options view;
    const char *output;
    int kind;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Write there instead of to standard output", "o"},
    {"function", CLI_STRING, AT(view.function), "TEXT",
     "Also compare each function whose name contains TEXT"},
    {"value-cutoff", CLI_U64, AT(view.value_cutoff), "N",
     "Also compare each function that has a count of at least N in TEST"},
    {"cs", CLI_FLAG, AT(view.context_sensitive), NULL, "Compare the context-sensitive counts",
     .kinds = CLI_INSTR},
    {"instr", CLI_SELECT, AT(kind), NULL, "Insist on instrumented profiles", .number = CLI_INSTR,
     .hidden = true},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings),
                                &(settings){.output = "-", .view.value_cutoff = UINT64_MAX}};

static int run(const cli_args *args, pgo_error *err)
{
    settings *s = cli_settings(args, &group);
    s->view.observer = args->observer;
    pgo_inputs inputs = {0};
    for (size_t i = 0; i < args->operands.count && pgo_ok(err); i++)
        pgo_inputs_add(&inputs, args->operands.items[i], 1, err);
    if (args->operands.count != 2 || inputs.list.count != 2) {
        pgo_error_set(err, PGO_INVALID,
                      "expected two profiles, BASE and TEST. See %s overlap -help", args->program);
    } else {
        pgo_output output;
        if (pgo_output_open(&output, s->output, err))
            pgo_instr_overlap(&inputs.list.items[0], &inputs.list.items[1], &s->view,
                              &output.buffer);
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
    .groups = (const cli_group *const[]){&group, NULL},
    .run = run,
};
