#include "cli/commands.h"

const cli_command *const cli_commands[] = {
    NULL,
};
