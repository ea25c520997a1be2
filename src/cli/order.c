/* pgokit order: a linker's order file from temporal traces. */
#include "cli/commands.h"

#include "analysis/order/order.h"
#include "base/output.h"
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

static bool read_traces(pgo_instr_reader *reader, pgo_source *source, const char *path,
                        pgo_raw_sharing sharing, pgo_failure *err)
{
    if (pgo_source_open(source, path, err) &&
        pgo_instr_reader_open_as(reader, source, true, sharing, err))
        while (pgo_instr_reader_next(reader))
            continue;
    if (!pgo_ok(err))
        pgo_failure_in(err, path);
    return pgo_ok(err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    const settings *chosen = cli_settings(args, &group);
    if (args->operands.count != 1)
        return pgo_fail(err, PGO_INVALID, "order takes one profile, not %zu; merge several first",
                        args->operands.count);
    pgo_source source = {0};
    pgo_instr_reader reader = {0};
    pgo_raw_sharing sharing = args->as_llvm ? PGO_SHARED_REPEATED : PGO_SHARED_ONCE;
    if (read_traces(&reader, &source, args->operands.items[0], sharing, err)) {
        pgo_output output;
        if (pgo_output_open(&output, chosen->output, err))
            pgo_put_order_file(&output.buffer, &reader.extras, chosen->test_count, chosen->as_json,
                               pgo_instr_reader_symbols(&reader), args->observer);
        pgo_output_close(&output);
    }
    pgo_instr_reader_close(&reader);
    pgo_source_free(&source);
    return 0;
}

static const cli_group *const groups[] = {&group, NULL};

const cli_command cli_order_command = {
    .name = "order",
    .summary = "Order functions so that a program starts with few page faults.",
    .operands = "PROFILE",
    .example = "app.profdata -o app.order",
    .groups = groups,
    .run = run,
};
