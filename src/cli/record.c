/* pgokit record: samples of a running program, as perf.data. */
#include "cli/commands.h"

#include "cli/console.h"
#include "cli/ending.h"
#include "record/record.h"

#include <string.h>

#define AT(field) offsetof(pgo_record_options, field)

static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Where to write the recording (perf.data)", "o",
     .role = CLI_OUTPUT},
    {"pid", CLI_INT, AT(pid), "PID", "Attach to a running process instead of starting one", "p"},
    {"duration", CLI_DOUBLE, AT(duration), "SECONDS", "Stop sampling after this long"},
    {"source", CLI_CHOICE, AT(source), "auto|branches|cycles|timer|software",
     "What to sample; auto takes the first that works of branches, software, cycles and timer"},
    {"frequency", CLI_UNSIGNED, AT(frequency), "HZ", "Samples in each second that a thread runs",
     "F"},
    {"call-stacks", CLI_FLAG, AT(with_stacks), NULL,
     "Add call stacks; compile the program with -fno-omit-frame-pointer", "g"},
    {0},
};

static const pgo_record_options defaults = {.output = "perf.data"};
static const cli_group group = {"Options", options, sizeof(pgo_record_options), &defaults};

static bool check(const cli_args *args, const pgo_record_options *chosen, pgo_failure *err)
{
    bool attaches = cli_given(args, "pid");
    if (attaches == (args->operands.count != 0))
        return pgo_fail(err, PGO_INVALID, "record takes either a command, after --, or --pid");
    if (attaches && chosen->pid <= 0)
        return pgo_fail(err, PGO_INVALID, "--pid must be above 0");
    if (cli_given(args, "duration") && !(chosen->duration > 0))
        return pgo_fail(err, PGO_INVALID, "--duration must be above 0");
    if (cli_given(args, "frequency") && chosen->frequency == 0)
        return pgo_fail(err, PGO_INVALID, "--frequency must be above 0");
    return true;
}

static void report(const pgo_record_options *chosen, const pgo_record_result *result)
{
    pgo_note(chosen->observer, "wrote %" PRIu64 " samples (%.1f MiB) to %s", result->samples,
             (double)result->bytes / (1 << 20),
             strcmp(chosen->output, "-") == 0 ? "standard output" : chosen->output);
    if (result->lost)
        pgo_warn(chosen->observer,
                 "%" PRIu64 " samples were lost, as they came faster than they could be written; "
                 "lower --frequency",
                 result->lost);
}

static int run(const cli_args *args, pgo_failure *err)
{
    pgo_record_options chosen = *(const pgo_record_options *)cli_settings(args, &group);
    size_t count = args->operands.count;
    char **command = check(args, &chosen, err) ? PGO_NEW(char *, count + 1, err) : NULL;
    if (!command)
        return 1;
    if (count)
        chosen.command = memcpy(command, args->operands.items, count * sizeof *command);
    chosen.observer = args->observer;
    pgo_record_result result;
    bool ok = pgo_make_recording(&chosen, &result, err);
    free(command);
    if (ok) {
        report(&chosen, &result);
    } else if (result.has_run && result.wait_status) {
        cli_console_error(pgo_describe(err).message);
        pgo_failure_clear(err);
    }
    return result.has_run ? cli_imitate_ending(result.wait_status) : 0;
}

static const cli_group *const groups[] = {&group, NULL};

const cli_command cli_record_command = {
    .name = "record",
    .summary = "Sample a running program, for gen to make a profile from.",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .example = "-o app.data -- ./app training-input",
    .groups = groups,
    .runs_a_program = true,
    .run = run,
};
