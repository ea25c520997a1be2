/* The options of `merge` and `show` that concern MemProf profiles. */
#ifndef CLI_MEMPROF_OPTIONS_H
#define CLI_MEMPROF_OPTIONS_H

#include "cli/command.h"
#include "memprof/memprof.h"

typedef struct cli_memprof_settings {
    cli_words profiled_binaries;
    pgo_memprof_thresholds thresholds;
} cli_memprof_settings;

/* For `merge` and `show`; its settings are a cli_memprof_settings. */
extern const cli_group cli_memprof_group;

pgo_profiled_binaries cli_profiled_binaries(const cli_args *args);

/* For `merge`, beside the other. */
extern const cli_group cli_memprof_output_group;

/* Rejects the options of the first group that the inputs leave idle. `no_summary` says why no
 * summary is made, or is NULL if one may be. */
bool cli_check_memprof_input(const cli_args *args, bool has_raw, const char *no_summary,
                             pgo_failure *err);

/* What both groups ask of the output of a merge whose inputs have `contents`, a bit for each
 * pgo_content. The caller sets `release`. Tells the seed of random hotness, so that a run can be
 * repeated. */
bool cli_memprof_options(const cli_args *args, unsigned contents, pgo_memprof_options *options,
                         pgo_failure *err);

#endif
