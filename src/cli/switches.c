#include "cli/switches.h"

#include <string.h>

bool cli_reject_all(const cli_args *args, const char *const *names, const char *why,
                    pgo_failure *err)
{
    for (; *names; names++)
        cli_reject(args, *names, why, err);
    return pgo_ok(err);
}

bool cli_reject_if(const cli_args *args, bool cannot_work, const char *const *names,
                   const char *why, pgo_failure *err)
{
    return !cannot_work || cli_reject_all(args, names, why, err);
}

bool cli_reject_others(const cli_args *args, const char *const *names, const char *why,
                       pgo_failure *err)
{
    for (size_t i = 0; i < args->given.count; i++) {
        const char *const *name = names;
        while (*name && strcmp(*name, args->given.items[i]->name) != 0)
            name++;
        if (!*name && !cli_reject(args, args->given.items[i]->name, why, err))
            return false;
    }
    return true;
}

bool cli_threshold(const cli_args *args, const char *cutoff_option, const char *count_option,
                   pgo_threshold *rule, pgo_failure *err)
{
    rule->is_fixed = cli_given(args, count_option);
    if (rule->cutoff >= PGO_CUTOFF_SCALE)
        return pgo_fail(err, PGO_INVALID,
                        "Desired percentile exceeds the maximum cutoff: --%s is in millionths, up "
                        "to 999999",
                        cutoff_option);
    return !rule->is_fixed || cli_reject(args, cutoff_option, "a fixed count is given too", err);
}
