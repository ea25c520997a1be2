/* Every command. Each is defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

extern const cli_command cli_gen;
extern const cli_command cli_order;

/* Ended by NULL. */
extern const cli_command *const cli_commands[];

#endif
