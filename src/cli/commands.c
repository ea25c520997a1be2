#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    &cli_merge_command,
    &cli_show_command,
    &cli_overlap_command,
    &cli_order,
    &cli_gen,
    &cli_record,
    &cli_check_command,
    &cli_diff_command,
    &cli_minimize_command,
    &cli_report_command,
    &cli_compat_dir,
    &cli_runtime_path,
    &cli_completion,
    &cli_manual,
    NULL,
};

int main(int argc, char **argv)
{
    return cli_main(argc, argv, NULL);
}
