/* Standard error: messages, and a progress bar when it is a terminal and the work is long. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/failure.h"

const pgo_observer *cli_console_open(void);

/* Removes the progress bar. */
void cli_console_clear(void);
void cli_console_error(const char *message);

#endif
