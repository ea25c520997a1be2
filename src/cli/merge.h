/* The `merge` command, as pgokit and pgokit-mpi share it. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "cli/inputs.h"
#include "cli/memprof_options.h"
#include "cli/merge_kinds.h"
#include "cli/sample_options.h"

extern const cli_group cli_merge_group;

#define CLI_MERGE_GROUPS                                                                           \
    &cli_merge_group, &cli_inputs_group, &cli_merge_instr_group, &cli_memprof_group,               \
        &cli_memprof_output_group, &cli_merge_sample_group, &cli_sample_input_group,               \
        &cli_supplement_group

/* Runs a command that has those groups. For the last two choices, see pgo_merge_request. */
void cli_run_merge(const cli_args *args, pgo_rank_group *ranks, bool is_local, pgo_failure *err);

#endif
