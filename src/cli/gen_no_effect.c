/* Options of `gen` that can have no effect. */
#include "cli/gen_options.h"

/* `names` ends with NULL. */
static bool reject_unless(bool applies, const cli_args *args, const char *const *names,
                          const char *why, pgo_failure *err)
{
    for (; !applies && *names; names++)
        if (!cli_reject(args, *names, why, err))
            return false;
    return true;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool reject_group(const cli_args *args, const cli_group *group, const char *why,
                         pgo_failure *err)
{
    /* The first option of a group is the switch that turns the others off. */
    for (const cli_option *option = group->options + 1; option->name; option++)
        if (!cli_reject(args, option->name, why, err))
            return false;
    return true;
}

bool cli_gen_reject_idle(const cli_args *args, const cli_gen_settings *settings, pgo_failure *err)
{
    const pgo_gen_options *gen = &settings->gen;
    bool has_recordings = !settings->unsymbolized.count && !settings->profiles.count;
    return reject_unless(has_recordings, args,
                         NAMES("pid", "kernel", "data-access-perftrace", "show-mmap-events",
                               "ignore-stack-samples"),
                         "it applies to recordings", err) &&
           reject_unless(!settings->profiles.count, args,
                         NAMES("skip-symbolization", "fill-zero-for-all-funcs",
                               "update-total-samples", "hot-call-growth"),
                         "a sample profile has no addresses to count", err) &&
           reject_unless(!gen->debug_binary, args, NAMES("debug-file-directory"),
                         "--debug-binary names the file", err) &&
           reject_unless(gen->writes_unsymbolized || settings->unsymbolized.count, args,
                         NAMES("use-offset", "use-first-loadable-segment-as-base"),
                         "it applies to --skip-symbolization and --unsymbolized-profile", err) &&
           reject_unless(!gen->writes_unsymbolized, args,
                         NAMES("trim-cold-profile", "update-total-samples", "hot-call-growth",
                               "show-density", "data-access-perftrace", "use-md5",
                               "populate-profile-symbol-list"),
                         "--skip-symbolization makes no profile", err) &&
           reject_unless(gen->encoding.format == PGO_SAMPLE_EXTENDED, args,
                         NAMES("populate-profile-symbol-list", "extbinary-write-vtable-type-prof"),
                         "it needs --format=extbinary", err) &&
           reject_unless(gen->encoding.format == PGO_SAMPLE_EXTENDED, args, NAMES("use-md5"),
                         "-use-md5 is ignored. Specify --format=extbinary to enable it", err) &&
           reject_unless(false, args,
                         NAMES("disassemble-functions", "show-canonical-fname", "x86-asm-syntax"),
                         "it needs --show-disassembly-only", err) &&
           (gen->inlining.is_on ||
            reject_group(args, &cli_gen_inline_group, "the pre-inliner is off", err)) &&
           (!gen->contexts.ignores_stacks ||
            reject_group(args, &cli_gen_context_group, "the profile is to be flat", err));
}

void cli_gen_warn_of_idle(const cli_args *args, const pgo_gen_options *gen, bool has_contexts,
                          pgo_failure *err)
{
    cli_args lenient = *args;
    lenient.as_llvm = true;
    if (has_contexts) {
        cli_reject(&lenient, "fill-zero-for-all-funcs", "it needs --ignore-stack-samples", err);
    } else if (!gen->contexts.ignores_stacks) {
        reject_group(&lenient, &cli_gen_context_group, "the input has no call stacks", err);
        if (gen->inlining.is_on)
            reject_group(&lenient, &cli_gen_inline_group, "the input has no call stacks", err);
    }
}

/* llvm-profgen insists on an output even for a listing, so its users give one, and often an input.
 */
void cli_gen_warn_of_conversion(const cli_args *args, pgo_failure *err)
{
    static const char *const used[] = {"binary",
                                       "debug-binary",
                                       "dwp",
                                       "debug-file-directory",
                                       "use-dwarf-correlation",
                                       "load-function-from-symbol",
                                       "show-detailed-warning",
                                       "output"};
    static const cli_group *const idle[] = {&cli_gen_group, &cli_gen_context_group,
                                            &cli_gen_inline_group};
    cli_args lenient = *args;
    lenient.as_llvm = true;
    cli_reject(&lenient, "report", "a listing converts nothing", err);
    for (size_t g = 0; g < PGO_COUNT(idle); g++) {
        for (const cli_option *option = idle[g]->options; option->name; option++) {
            bool is_used = false;
            for (size_t i = 0; i < PGO_COUNT(used); i++)
                is_used |= strcmp(used[i], option->name) == 0;
            if (!is_used)
                cli_reject(&lenient, option->name, "a listing converts nothing", err);
        }
    }
}
