#include "cli/commands.h"

const cli_product cli_this_product = {
    "pgokit", "Merge, inspect and convert the profiles of PGO and coverage.",
    "Under the names llvm-profdata, llvm-profgen and llvm-cov, pgokit acts as those do."};

const cli_command *const cli_commands[] = {
    &cli_merge_command,      &cli_show_command,       &cli_overlap_command,
    &cli_order_command,      &cli_gen_command,        &cli_record_command,
    &cli_check_command,      &cli_diff_command,       &cli_minimize_command,
    &cli_map_command,        &cli_carry_command,      &cli_report_command,
    &cli_cov_command,        &cli_compat_dir_command, &cli_runtime_path_command,
    &cli_completion_command, &cli_manual_command,     NULL,
};

int main(int argc, char **argv)
{
    return cli_main(argc, argv, NULL);
}
