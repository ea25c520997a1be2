/* Executables are mapped, not read, so one that shrinks meanwhile raises SIGBUS. */
#ifndef CLI_MAPPED_H
#define CLI_MAPPED_H

/* From now on that ends the process with an error that names the file, and the status 1. */
void cli_guard_mapped_files(void);

#endif
