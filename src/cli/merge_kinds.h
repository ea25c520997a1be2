/* The `merge` command turns its options into a pgo_merge_request. Those for one kind of profile
 * have a file each, and join the request once the merge has seen what its inputs are. */
#ifndef CLI_MERGE_KINDS_H
#define CLI_MERGE_KINDS_H

#include "cli/command.h"
#include "merge/request.h"

extern const cli_group cli_merge_instr_group, cli_merge_sample_group;

/* The value of --for, which serves both kinds; NULL if it was not given. */
const char *cli_merge_reader(const cli_args *args);

/* Each rejects the options that do not suit the inputs, and puts the rest into the request. */
bool cli_request_instr(const cli_args *args, unsigned contents, pgo_merge_request *request,
                       pgo_failure *err);
bool cli_request_sample(const cli_args *args, pgo_merge_request *request, pgo_failure *err);

/* Rejects the options that the sum of the sample profiles leaves nothing to do. */
bool cli_check_sample_sum(const cli_args *args, pgo_merge_format format, pgo_sample_traits traits,
                          pgo_failure *err);

#endif
