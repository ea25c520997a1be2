/* The commands of llvm-cov, and the small ones among them. */
#include "cli/commands.h"

#include "cli/llvm_cov/session.h"
#include "coverage/objects.h"

typedef struct settings {
    const char *output;
} settings;

static const cli_option options[] = {
    {"o", CLI_STRING, offsetof(settings, output), "FILE", "Where to write it", .role = CLI_OUTPUT},
    {0},
};

static const cli_group group = {"Options", options, sizeof(settings)};

static int convert(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    if (args->operands.count != 1 || !s->output)
        return pgo_fail(err, PGO_INVALID, "convert-for-testing takes one program, and -o FILE");
    pgo_output output;
    if (pgo_output_open(&output, s->output, err))
        pgo_cov_put_as_test_file(&output.buffer, args->operands.items[0], PGO_BINARY_MAPPED);
    pgo_output_close(&output);
    return 0;
}

static const cli_command convert_command = {
    .name = "convert-for-testing",
    .summary = "Keep only a program's coverage data, as a .covmapping file.",
    .operands = "PROGRAM",
    .example = "./app -o app.covmapping",
    .groups = (const cli_group *const[]){&group, NULL},
    .run = convert,
};

/* Only for the help: cli_main hands it on before it reads any word. */
static int refuse_gcov(const cli_args *args, pgo_failure *err)
{
    return pgo_fail(err, PGO_INVALID, "gcov must directly follow %s, outside of any response file",
                    args->program);
}

static const cli_command gcov_command = {
    .name = "gcov",
    .summary = "Hand GCC's formats to the next llvm-cov on the PATH.",
    .operands = "FILE...",
    .example = "app.gcda",
    .groups = (const cli_group *const[]){NULL},
    .runs_a_program = true,
    .run = refuse_gcov,
};

const cli_command *const cli_llvm_cov_commands[] = {
    &cli_cov_show_command, &cli_cov_report_command, &cli_cov_export_command,
    &gcov_command,         &convert_command,        NULL,
};
