#include "cli/switches.h"

#include <string.h>

bool cli_reject_if(const cli_args *args, bool cannot_work, const char *const *names,
                   const char *why, pgo_error *err)
{
    for (; cannot_work && *names; names++)
        if (!cli_reject(args, *names, why, err))
            return false;
    return true;
}

bool cli_reject_others(const cli_args *args, const char *const *names, const char *why,
                       pgo_error *err)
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
