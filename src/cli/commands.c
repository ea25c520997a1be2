#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    &cli_gen,
    &cli_order,
    NULL,
};
