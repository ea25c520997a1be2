/* The options of `merge` and `show` that concern MemProf profiles. */
#ifndef CLI_MEMPROF_OPTIONS_H
#define CLI_MEMPROF_OPTIONS_H

#include "cli/command.h"
#include "instr/memprof/memprof.h"

typedef struct cli_memprof_settings {
    const char *profiled_binary;
    pgo_memprof_thresholds thresholds;
} cli_memprof_settings;

/* For `merge` and `show`; its settings are a cli_memprof_settings. */
extern const cli_group cli_memprof_group;

/* For `merge`, beside the other. */
extern const cli_group cli_memprof_output_group;

/* What both groups ask of the output; the caller sets `release`. Tells the seed of random hotness,
 * so that a run can be repeated. */
bool cli_memprof_options(const cli_args *args, pgo_memprof_options *options, pgo_error *err);

#endif
