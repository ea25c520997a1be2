/* No output replaces an input, or another output. A run can take hours to make again, and an
 * option whose value was forgotten takes the next file for it. */
#ifndef CLI_OVERWRITE_H
#define CLI_OVERWRITE_H

#include "analysis/load.h"
#include "cli/command.h"

/* Checks the files that the command line names, by the `role` of their options. Under LLVM's names
 * --output goes wherever it is told to, as theirs does. */
bool cli_check_overwrites_no_named_file(const cli_args *args, pgo_failure *err);

/* Checks --output against the profiles that directories and lists led to, once they are read. */
bool cli_check_overwrites_no_input(const char *output, const pgo_inputs *inputs, pgo_failure *err);

/* The same for the one file, or the inputs, that a profile was loaded from. */
bool cli_check_overwrites_no_profile(const char *output, const pgo_encoded_profile *profile,
                                     pgo_failure *err);

#endif
