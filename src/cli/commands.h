/* Every command. Each is defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/command.h"

extern const cli_command cli_merge_command, cli_show_command, cli_overlap_command;
extern const cli_command cli_order_command;
extern const cli_command cli_gen_command, cli_record_command;
extern const cli_command cli_check_command, cli_diff_command, cli_minimize_command;
extern const cli_command cli_map_command, cli_carry_command;
extern const cli_command cli_report_command, cli_cov_command;
extern const cli_command cli_compat_dir_command, cli_runtime_path_command; /* in installed.c */
extern const cli_command cli_completion_command, cli_manual_command;

/* Those of llvm-cov, ended by NULL; in llvm_cov/. */
extern const cli_command *const cli_llvm_cov_commands[];

/* Each executable defines these two. The list is ended by NULL. */
typedef struct cli_product {
    const char *name, *summary;
    const char *remark; /* for its man page */
} cli_product;

extern const cli_product cli_this_product;
extern const cli_command *const cli_commands[];

/* Runs one of the executable's `cli_commands`, and returns the exit status. `conclude`, unless it
 * is NULL, may change the outcome before that is told, even if no command could be run. */
int cli_main(int argc, char **argv, void (*conclude)(pgo_failure *err));

#endif
