/* The ways to name the inputs of a sum, which all commands that read one share. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/command.h"
#include "merge/request.h"

extern const cli_group cli_inputs_group;

/* The operands, and what the options of the group add to them. */
pgo_input_names cli_input_names(const cli_args *args);

/* Whether any of those was given. */
bool cli_has_inputs(const cli_args *args);

#endif
