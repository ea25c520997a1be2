/* What the commands of llvm-cov share: their common options, and loading what those name.
 *
 * Every command takes all of these options, and says nothing of those that only another one uses:
 * callers pass one list to all, and some read standard error together with the output. */
#ifndef CLI_LLVM_COV_SESSION_H
#define CLI_LLVM_COV_SESSION_H

#include "base/output.h"
#include "cli/command.h"
#include "coverage/llvm/choice.h"
#include "coverage/llvm/load.h"
#include "coverage/show/table.h"

typedef enum cli_cov_format { CLI_COV_TEXT, CLI_COV_HTML, CLI_COV_LCOV } cli_cov_format;

typedef struct cli_cov_settings {
    const char *profile, *compilation_directory;
    cli_words objects, sources, architectures, debug_directories, equivalences, ignored;
    bool has_empty_profile, uses_debuginfod, checks_build_ids;

    cli_words names, allowlists, name_regexes;
    double region_below, region_above, line_below, line_above;

    cli_cov_format format;
    cli_words demangler;
    bool uses_color, colors_messages, only_totals;
    bool shows_regions, shows_branches, shows_conditions, shows_instances;
    unsigned threads;
    bool dumps, dumps_objects, dumps_sources;
} cli_cov_settings;

extern const cli_group cli_cov_group;

extern const cli_command cli_cov_show_command, cli_cov_report_command, cli_cov_export_command;

#define CLI_COV_OPERANDS "PROGRAM [-object=PROGRAM...] [SOURCE...]"

/* Start at zero. It must not move. */
typedef struct cli_cov_session {
    const cli_args *args;
    const cli_cov_settings *settings;
    cli_words objects;
    pgo_llvm_file_choice file_choice;
    pgo_llvm_function_choice function_choice;
    pgo_cov_table table;
    pgo_output output; /* standard output */

    /* Once it is loaded. */
    pgo_llvm_loaded loaded;
    const pgo_str *local_paths;
    pgo_cov_files files; /* those that were named and that the programs have */
} cli_cov_session;

/* Checks the common options. False if the command is not to go on, be that for a failure or not.
 * Call cli_cov_finish whatever this returns. */
bool cli_cov_start(cli_cov_session *session, const cli_args *args, pgo_failure *err);

bool cli_cov_load(cli_cov_session *session, bool needs_names, pgo_failure *err);

/* Makes `files` all that are not ignored, if it is empty. */
bool cli_cov_default_to_all_files(cli_cov_session *session, pgo_failure *err);

/* Sets the totals of `files`; see pgo_llvm_set_totals. */
bool cli_cov_set_totals(cli_cov_session *session, const bool *is_chosen, pgo_failure *err);

/* Applies -Xdemangler to the names of the instances. */
bool cli_cov_demangle(cli_cov_session *session, pgo_failure *err);

/* Returns the exit status. */
int cli_cov_finish(cli_cov_session *session);

#endif
