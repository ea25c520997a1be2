#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    &cli_merge_command,
    &cli_show_command,
    &cli_overlap_command,
    &cli_order,
    &cli_gen,
    &cli_record,
    NULL,
};
