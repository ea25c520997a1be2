/* What a command asks of its parsed options. */
#include "cli/command.h"

#include <string.h>

void *cli_settings(const cli_args *args, const cli_group *group)
{
    size_t g = 0;
    while (args->command->groups[g] != group)
        g++;
    return args->settings.items[g];
}

bool cli_given(const cli_args *args, const char *name)
{
    for (size_t i = 0; i < args->given.count; i++)
        if (strcmp(args->given.items[i]->name, name) == 0)
            return true;
    return false;
}

bool cli_reject(const cli_args *args, const char *name, const char *why, pgo_failure *err)
{
    if (!pgo_ok(err) || !cli_given(args, name))
        return pgo_ok(err);
    if (!args->as_llvm)
        return pgo_fail(err, PGO_INVALID, "--%s has no effect: %s; leave it out", name, why);
    pgo_warn(args->observer, "--%s has no effect: %s", name, why);
    return true;
}

bool cli_check_kinds(const cli_args *args, unsigned kinds, pgo_failure *err)
{
    const char *why = kinds & CLI_SAMPLE  ? "it does not apply to sample profiles"
                      : kinds & CLI_INSTR ? "it does not apply to instrumented profiles"
                                          : "it does not apply to memory profiles";
    for (const cli_group *const *group = args->command->groups; *group; group++) {
        for (const cli_option *o = (*group)->options; o->name; o++) {
            unsigned applies = o->kinds ? o->kinds : (*group)->kinds;
            if (applies && !(applies & kinds) && !cli_reject(args, o->name, why, err))
                return false;
        }
    }
    return true;
}
