/* Checks that concern several options at once. See cli_reject. */
#ifndef CLI_SWITCHES_H
#define CLI_SWITCHES_H

#include "cli/command.h"
#include "profile/summary.h"

#define CLI_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Rejects each of `names`. */
bool cli_reject_all(const cli_args *args, const char *const *names, const char *why,
                    pgo_failure *err);

/* The same, if `cannot_work`. */
bool cli_reject_if(const cli_args *args, bool cannot_work, const char *const *names,
                   const char *why, pgo_failure *err);

/* Rejects every given option but `names`. */
bool cli_reject_others(const cli_args *args, const char *const *names, const char *why,
                       pgo_failure *err);

/* The rule that a pair of options gives, such as the cold cutoff and the cold count. */
bool cli_threshold(const cli_args *args, const char *cutoff_option, const char *count_option,
                   pgo_threshold *rule, pgo_failure *err);

#endif
