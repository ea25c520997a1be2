/* Every command. Each is defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

/* Ended by NULL. */
extern const cli_command *const cli_commands[];

#endif
