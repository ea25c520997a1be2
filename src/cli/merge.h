/* What the `merge` command shares with the files that handle each kind of profile. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "cli/command.h"
#include "merge/job.h"
#include "profile/filter.h"
#include "profile/remap.h"
#include "profile/static_names.h"

typedef enum cli_format { CLI_EXTBINARY, CLI_BINARY, CLI_TEXT, CLI_GCC, CLI_RAW } cli_format;

/* The choices that apply to every kind. */
typedef struct cli_merge {
    const cli_args *args;
    pgo_merge_job *job;
    cli_format format;
    const pgo_remap *remap;   /* or NULL */
    const pgo_filter *filter; /* or NULL */
    pgo_path_map *paths;      /* or NULL */
} cli_merge;

extern const cli_group cli_merge_group;

#define CLI_MERGE_GROUPS                                                                           \
    &cli_merge_group, &cli_merge_instr_group, &cli_memprof_group, &cli_memprof_output_group,       \
        &cli_merge_sample_group, &cli_sample_input_group, &cli_supplement_group

/* Runs a command that has those groups. For the last two choices, see pgo_merge_job_options. */
void cli_run_merge(const cli_args *args, pgo_rank_group *ranks, bool is_local, pgo_failure *err);

extern const cli_group cli_merge_instr_group;
bool cli_merge_instr(const cli_merge *merge, pgo_failure *err);

extern const cli_group cli_merge_sample_group;
bool cli_merge_sample(const cli_merge *merge, pgo_failure *err);

#endif
