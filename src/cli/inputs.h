/* The options by which every command takes what `merge` takes. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "analysis/load.h"
#include "cli/command.h"

/* More ways to name the inputs of one sum. */
extern const cli_group cli_inputs_group;

/* The operands, and what the options of the group add to them. */
pgo_input_names cli_input_names(const cli_args *args);

/* Whether any of those was given. */
bool cli_has_inputs(const cli_args *args);

/* The programs that correlated raw inputs need. `merge` has more ways to find them. */
extern const cli_group cli_programs_group;

typedef struct cli_programs {
    cli_words debug_info, binary_files;
} cli_programs;

/* The options of loading that do not depend on the command, which must have that group. */
pgo_load_options cli_load_options(const cli_args *args, pgo_failure *err);

#endif
