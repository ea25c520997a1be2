/* Which switches of `show` can do nothing, for a kind of profile or beside another switch. */
#ifndef CLI_SHOW_CHECKS_H
#define CLI_SHOW_CHECKS_H

#include "analysis/show/show.h"
#include "cli/command.h"

/* Before the profile is read. Under LLVM's names, it turns off what only pgokit would obey. */
bool cli_check_show_options(const cli_args *args, pgo_show_kind kind, pgo_show_options *options,
                            pgo_failure *err);

/* Once it is open. */
bool cli_check_show_facts(const cli_args *args, pgo_show_kind kind, const pgo_show_options *options,
                          const pgo_show_facts *facts, pgo_failure *err);

#endif
