/* The options that name and choose source files, which `cov` and `minimize` share. */
#ifndef CLI_COV_SOURCES_H
#define CLI_COV_SOURCES_H

#include "cli/command.h"
#include "coverage/result/request.h"

extern const cli_group cli_sources_group;

/* A request with the command's inputs, and with what the group's options say. */
pgo_cov_request cli_cov_request(const cli_args *args);

#endif
