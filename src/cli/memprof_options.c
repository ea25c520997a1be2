#include "cli/memprof_options.h"

#include <time.h>

#define AT(field) offsetof(cli_memprof_settings, field)
static const cli_option input_options[] = {
    {"profiled-binary", CLI_STRING, AT(profiled_binary), "FILE",
     "The executable that wrote the raw MemProf profiles"},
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
     "The version of the MemProf section (that of the indexed inputs, else 3)", .number = 2},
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

bool cli_memprof_options(const cli_args *args, pgo_memprof_options *options, pgo_error *err)
{
    const cli_memprof_settings *settings = cli_settings(args, &cli_memprof_group);
    *options = *(pgo_memprof_options *)cli_settings(args, &cli_memprof_output_group);
    options->thresholds = settings->thresholds;
    if (!options->random_hotness)
        return cli_reject(args, "memprof-random-hotness-seed", "it needs --memprof-random-hotness",
                          err);
    if (options->seed == 0)
        options->seed = (unsigned)time(NULL);
    pgo_note(args->observer, "random hotness seed = %u", options->seed);
    return true;
}
