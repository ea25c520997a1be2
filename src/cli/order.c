/* pgokit order: a linker's order file from temporal traces. */
#include "cli/commands.h"

#include "analysis/order/order.h"
#include "base/output.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "instr/reader.h"

typedef struct settings {
    const char *output;
    unsigned test_count;
    bool as_json;
} settings;

static const cli_option options[] = {
    {"output", CLI_STRING, offsetof(settings, output), "FILE",
     "Where to write the order (standard output)", "o", .role = CLI_OUTPUT},
    {"num-test-traces", CLI_UNSIGNED, offsetof(settings, test_count), "N",
     "Leave the last N traces out, and rate the order by their page faults"},
    {"json", CLI_FLAG, offsetof(settings, as_json), NULL, "Answer in JSON"},
    {0},
};

static const settings defaults = {.output = "-"};
static const cli_group group = {"Options", options, sizeof(settings), &defaults};

static void answer(const cli_args *args, pgo_encoded_profile *profile, const pgo_load_options *how,
                   pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    pgo_instr_reader reader;
    if (pgo_instr_reader_open_as(&reader, &profile->source, true, pgo_load_sharing(how), err))
        while (pgo_instr_reader_next(&reader))
            continue;
    pgo_failure_in(err, profile->label);
    if (pgo_ok(err)) {
        pgo_output output;
        if (pgo_output_open(&output, s->output, err))
            pgo_put_order_file(&output.buffer, &reader.extras, s->test_count, s->as_json,
                               pgo_instr_reader_symbols(&reader), args->observer);
        pgo_output_close(&output);
    }
    pgo_instr_reader_close(&reader);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    if (args->as_llvm && args->operands.count != 1)
        return pgo_fail(err, PGO_INVALID, "order takes one profile, not %zu; merge several first",
                        args->operands.count);
    if (!cli_has_inputs(args))
        return pgo_fail(err, PGO_INVALID, "order needs at least one profile. See %s order --help",
                        args->program);
    const pgo_input_names from = cli_input_names(args);
    const pgo_load_options how = cli_load_options(args, err);
    pgo_encoded_profile profile;
    if (pgo_load_encoded(&profile, &from, &how, err) &&
        cli_check_overwrites_no_input(s->output, &profile.sum.inputs, err))
        answer(args, &profile, &how, err);
    pgo_encoded_profile_close(&profile);
    return 0;
}

static const cli_group *const groups[] = {&group, &cli_inputs_group, &cli_programs_group, NULL};

const cli_command cli_order_command = {
    .name = "order",
    .summary = "Order functions so that a program starts with few page faults.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "app.profdata -o app.order",
    .groups = groups,
    .run = run,
};
