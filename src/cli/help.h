/* --help, made from the option tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

/* `invocation` is what the user types before the options, such as "pgokit merge". */
void cli_print_help(const cli_args *args, const char *invocation);

void cli_print_overview(const char *program, const char *summary,
                        const cli_command *const *commands);

#endif
