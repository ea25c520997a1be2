#include "cli/memprof_options.h"

#include "cli/switches.h"
#include "merge/classify.h"

#include <time.h>

#define AT(field) offsetof(cli_memprof_settings, field)
static const cli_option input_options[] = {
    {"profiled-binary", CLI_LIST, AT(profiled_binaries), "FILE",
     "An executable that wrote raw MemProf profiles, or a library of it", .role = CLI_READ},
    {"memprof-lifetime-access-density-cold-threshold", CLI_DOUBLE, AT(thresholds.cold_density), "X",
     "In summaries, cold means under X accesses a byte and second (0.05)", .hidden = true},
    {"memprof-ave-lifetime-cold-threshold", CLI_UNSIGNED, AT(thresholds.cold_lifetime), "N",
     "In summaries, cold means living N seconds or more (200)", .hidden = true},
    {"memprof-min-ave-lifetime-access-density-hot-threshold", CLI_UNSIGNED,
     AT(thresholds.hot_density), "N",
     "In summaries, hot means over N accesses a byte and second (1000)", .hidden = true},
    {"memprof-use-hot-hints", CLI_FLAG, AT(thresholds.use_hot), NULL,
     "In summaries, count hot contexts apart from warm ones", .hidden = true},
    {0},
};
#undef AT

static const cli_memprof_settings input_defaults = {.thresholds = PGO_MEMPROF_DEFAULT_THRESHOLDS};

const cli_group cli_memprof_group = {"MemProf input", input_options, sizeof(cli_memprof_settings),
                                     &input_defaults, CLI_MEMORY};

#define AT(field) offsetof(pgo_memprof_options, field)
static const cli_option output_options[] = {
    {"memprof-version", CLI_CHOICE, AT(version), "2|3|4",
     "The version of the MemProf section (3, or what the inputs have or need)", .number = 2},
    {"memprof-full-schema", CLI_FLAG, AT(full_schema), NULL,
     "Keep every statistic, not only the four that Clang uses"},
    {"memprof-random-hotness", CLI_FLAG, AT(random_hotness), NULL,
     "Make each allocation cold or not at random, to test a compiler", .hidden = true},
    {"memprof-random-hotness-seed", CLI_UNSIGNED, AT(seed), "N",
     "The seed of random hotness (0: the time)", .hidden = true},
    {0},
};
#undef AT

const cli_group cli_memprof_output_group = {"MemProf output", output_options,
                                            sizeof(pgo_memprof_options), NULL, CLI_MEMORY};

pgo_profiled_binaries cli_profiled_binaries(const cli_args *args)
{
    const cli_memprof_settings *settings = cli_settings(args, &cli_memprof_group);
    const cli_words *paths = &settings->profiled_binaries;
    return (pgo_profiled_binaries){paths->items, paths->count, .skips_libraries = args->as_llvm};
}

bool cli_check_memprof_input(const cli_args *args, bool has_raw, const char *no_summary,
                             pgo_failure *err)
{
    static const char hot[] = "memprof-min-ave-lifetime-access-density-hot-threshold";
    const cli_memprof_settings *settings = cli_settings(args, &cli_memprof_group);
    if (!has_raw && !cli_reject(args, "profiled-binary", "no input is a raw MemProf profile", err))
        return false;
    if (no_summary)
        return cli_reject_all(args,
                              CLI_NAMES("memprof-lifetime-access-density-cold-threshold",
                                        "memprof-ave-lifetime-cold-threshold",
                                        "memprof-use-hot-hints", hot),
                              no_summary, err);
    return settings->thresholds.use_hot ||
           cli_reject(args, hot, "it needs --memprof-use-hot-hints", err);
}

/* MemProf data knows its functions only by their hashes. */
static bool check_editing(const cli_args *args, unsigned contents, pgo_failure *err)
{
    const char *const *names = CLI_NAMES("function", "no-function", "remapping-file", "remap-path");
    if (!(contents & PGO_COUNTER_CONTENTS))
        return cli_reject_all(args, names, "it does not apply to memory profiles", err);
    for (; *names; names++)
        if (cli_given(args, *names))
            pgo_warn(args->observer, "--%s leaves the MemProf data as it is", *names);
    return true;
}

static bool check_merge(const cli_args *args, unsigned contents, int version, pgo_failure *err)
{
    /* A consuming merge that is run again has only its own output left. */
    bool has_raw = contents & 1U << PGO_CONTENT_RAW_MEMPROF || cli_given(args, "consume");
    bool may_be_newest = version ? version >= PGO_FIRST_SUMMARIZED_MEMPROF
                                 : contents & 1U << PGO_CONTENT_INDEXED_MEMPROF;
    return check_editing(args, contents, err) &&
           cli_check_memprof_input(
               args, has_raw, may_be_newest ? NULL : "only --memprof-version=4 stores a summary",
               err);
}

bool cli_memprof_options(const cli_args *args, unsigned contents, pgo_memprof_options *options,
                         pgo_failure *err)
{
    const cli_memprof_settings *settings = cli_settings(args, &cli_memprof_group);
    *options = *(pgo_memprof_options *)cli_settings(args, &cli_memprof_output_group);
    options->thresholds = settings->thresholds;
    if (contents & PGO_MEMPROF_CONTENTS && !check_merge(args, contents, options->version, err))
        return false;
    if (!options->random_hotness)
        return cli_reject(args, "memprof-random-hotness-seed", "it needs --memprof-random-hotness",
                          err);
    if (options->seed == 0)
        options->seed = (unsigned)time(NULL);
    pgo_note(args->observer, "random hotness seed = %u", options->seed);
    return true;
}
