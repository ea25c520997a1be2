#include "cli/sample_options.h"

typedef struct input_settings {
    int last_pass;
    bool flow_sensitive, groups_contexts;
    uint64_t most_symbols;
} input_settings;

enum { LAST_PASS = 4 };

#define AT(field) offsetof(input_settings, field)
static const cli_option input_options[] = {
    {"fs-discriminator-pass", CLI_CHOICE, AT(last_pass), "Base|Pass1|Pass2|Pass3|PassLast",
     "Ignore the discriminator bits of later passes", .hidden = true},
    {"profile-isfs", CLI_FLAG, AT(flow_sensitive), NULL,
     "The discriminators of text and binary inputs are flow-sensitive", .hidden = true},
    {"profile-summary-contextless", CLI_FLAG, AT(groups_contexts), NULL,
     "Sum the contexts of each function for the summary (true)", .hidden = true},
    {"profile-symbol-list-cutoff", CLI_U64, AT(most_symbols), "N",
     "Read only the first N names of a symbol list", .hidden = true},
    {0},
};
#undef AT

static const input_settings input_defaults = {.last_pass = LAST_PASS, .groups_contexts = true};

const cli_group cli_sample_input_group = {"Sample input", input_options, sizeof(input_settings),
                                          &input_defaults, CLI_SAMPLE};

pgo_sample_read_options cli_sample_read_options(const cli_args *args)
{
    enum { BASE_BITS = 8, PASS_BITS = 6 };
    const input_settings *settings = cli_settings(args, &cli_sample_input_group);
    return (pgo_sample_read_options){
        .ignored_discriminator_bits =
            (uint32_t)(UINT64_MAX << (BASE_BITS + PASS_BITS * settings->last_pass)),
        .flow_sensitive = settings->flow_sensitive,
        .limits_symbols = cli_given(args, "profile-symbol-list-cutoff"),
        .most_symbols = settings->most_symbols};
}

pgo_sample_grouping cli_sample_grouping(const cli_args *args)
{
    const input_settings *settings = cli_settings(args, &cli_sample_input_group);
    return settings->groups_contexts ? PGO_SAMPLE_GROUP_CONTEXTS : PGO_SAMPLE_GROUP_NOTHING;
}

bool cli_sample_threshold(const cli_args *args, const char *cutoff_option, const char *count_option,
                          pgo_sample_threshold *rule, pgo_error *err)
{
    rule->is_fixed = cli_given(args, count_option);
    if (rule->cutoff >= PGO_CUTOFF_SCALE)
        return pgo_fail(err, PGO_INVALID,
                        "Desired percentile exceeds the maximum cutoff: --%s is in millionths, up "
                        "to 999999",
                        cutoff_option);
    return !rule->is_fixed || cli_reject(args, cutoff_option, "a fixed count is given too", err);
}

typedef struct output_settings {
    pgo_sample_write_options write;
    pgo_sample_finishing finishing;
    bool drop_symbols;
} output_settings;

#define AT(field) offsetof(output_settings, field)
static const cli_option output_options[] = {
    {"use-md5", CLI_FLAG, AT(write.use_md5), NULL, "Write the MD5 of each name in its place"},
    {"compress-all-sections", CLI_FLAG, AT(write.compress), NULL, "Compress with zlib"},
    {"gen-partial-profile", CLI_FLAG, AT(write.partial), NULL,
     "Tell the compiler that a function without samples need not be cold"},
    {"split-layout", CLI_FLAG, AT(write.split), NULL,
     "Set the functions without inlined callees apart, for ThinLTO"},
    {"extbinary-write-vtable-type-prof", CLI_FLAG, AT(write.vtables), NULL,
     "Keep vtable counts, which only Clang 22 and later can read"},
    {"output-size-limit", CLI_U64, AT(write.size_limit), "BYTES",
     "Leave out the coldest functions until the output fits"},
    {"prof-sym-list", CLI_STRING, AT(finishing.symbols_path), "FILE",
     "Add these names, one on a line, to the list of the binary's functions"},
    {"drop-profile-symbol-list", CLI_FLAG, AT(drop_symbols), NULL,
     "Leave out the symbol lists of the inputs"},
    {"convert-sample-profile-layout", CLI_CHOICE, AT(finishing.shape), "nest|flat",
     "Turn contexts into inlined callees, or leave one record for each function",
     .number = PGO_SAMPLE_NEST},
    {"generate-merged-base-profiles", CLI_FLAG, AT(finishing.copy_to_base), NULL,
     "When nesting, also add each context to its function's own record"},
    {"sample-merge-cold-context", CLI_FLAG, AT(finishing.trimming.merge), NULL,
     "Shorten cold contexts and sum those that become equal"},
    {"sample-frame-depth-for-cold-context", CLI_UNSIGNED, AT(finishing.trimming.frames), "N",
     "The frames that a shortened context keeps (1)"},
    {"sample-trim-cold-context", CLI_FLAG, AT(finishing.trimming.trim), NULL,
     "Leave out cold contexts"},
    {"profile-summary-cutoff-cold", CLI_UNSIGNED, AT(finishing.cold.cutoff), "MILLIONTHS",
     "Cold is below the counts that make up this share of all (999999)", .hidden = true},
    {"profile-summary-cold-count", CLI_U64, AT(finishing.cold.count), "N",
     "Cold is below N samples", .hidden = true},
    {0},
};
#undef AT

static const output_settings output_defaults = {
    .finishing = {.trimming.frames = 1, .cold.cutoff = PGO_COLD_CUTOFF}};

const cli_group cli_sample_output_group = {"Sample output", output_options, sizeof(output_settings),
                                           &output_defaults, CLI_SAMPLE};

/* Unless the options in `names`, which ends in NULL, can have an effect. */
static bool reject_unless(const cli_args *args, bool can_work, const char *const *names,
                          const char *why, pgo_error *err)
{
    for (; !can_work && *names; names++)
        if (!cli_reject(args, *names, why, err))
            return false;
    return true;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Scripts know these warnings by LLVM's words, in which `spelling` stands for the option. */
static bool needs_extended(const cli_args *args, const char *name, const char *spelling,
                           pgo_error *err)
{
    if (!args->as_llvm)
        return cli_reject(args, name, "only --extbinary output has it", err);
    if (cli_given(args, name))
        pgo_warn(args->observer, "-%s is ignored. Specify -extbinary to enable it",
                 spelling ? spelling : name);
    return true;
}

static bool check_format(const cli_args *args, pgo_sample_format format, pgo_error *err)
{
    return format == PGO_SAMPLE_EXTENDED ||
           ((format == PGO_SAMPLE_TEXT || needs_extended(args, "split-layout", NULL, err)) &&
            needs_extended(args, "compress-all-sections", "compress-all-section", err) &&
            needs_extended(args, "use-md5", NULL, err) &&
            needs_extended(args, "gen-partial-profile", NULL, err) &&
            reject_unless(
                args, false,
                NAMES("prof-sym-list", "extbinary-write-vtable-type-prof", "profile-isfs"),
                "only --extbinary output has it", err));
}

bool cli_sample_job_for(const cli_args *args, pgo_sample_format format, cli_sample_job *job,
                        pgo_error *err)
{
    const output_settings *settings = cli_settings(args, &cli_sample_output_group);
    *job = (cli_sample_job){{.read = cli_sample_read_options(args),
                             .drop_symbols = settings->drop_symbols,
                             .observer = args->observer},
                            settings->finishing,
                            settings->write};
    job->finishing.observer = args->observer;
    job->finishing.grouping = job->write.grouping = cli_sample_grouping(args);
    job->write.format = format;
    const pgo_sample_trimming *trimming = &job->finishing.trimming;
    if (trimming->frames == 0)
        return pgo_fail(err, PGO_INVALID,
                        "--sample-frame-depth-for-cold-context must be at least 1");
    return check_format(args, format, err) &&
           cli_sample_threshold(args, "profile-summary-cutoff-cold", "profile-summary-cold-count",
                                &job->finishing.cold, err) &&
           reject_unless(args, trimming->merge || trimming->trim,
                         NAMES("profile-summary-cutoff-cold", "profile-summary-cold-count"),
                         "it needs --sample-merge-cold-context or --sample-trim-cold-context",
                         err) &&
           reject_unless(args, trimming->merge, NAMES("sample-frame-depth-for-cold-context"),
                         "it needs --sample-merge-cold-context", err) &&
           reject_unless(args, job->finishing.shape == PGO_SAMPLE_NEST,
                         NAMES("generate-merged-base-profiles"),
                         "it needs --convert-sample-profile-layout=nest", err);
}

bool cli_sample_finish(const cli_args *args, const cli_sample_job *job, pgo_sample_profile *profile,
                       pgo_error *err)
{
    static const char why[] = "the inputs have no calling contexts";
    bool has_contexts = profile->traits.has_contexts;
    if (!reject_unless(args, has_contexts,
                       NAMES("sample-merge-cold-context", "sample-trim-cold-context",
                             "profile-summary-contextless"),
                       why, err) ||
        !reject_unless(args, has_contexts || job->finishing.shape != PGO_SAMPLE_NEST,
                       NAMES("convert-sample-profile-layout"), why, err) ||
        !pgo_sample_finish(profile, &job->finishing, err))
        return false;
    bool is_extended = job->write.format == PGO_SAMPLE_EXTENDED;
    if (profile->symbols.count && !is_extended)
        pgo_warn(args->observer, "Profile Symbol list is not empty but the output format is not "
                                 "ExtBinary format. The list will be lost in the output. ");
    if (profile->traits.has_vtables && job->write.format != PGO_SAMPLE_TEXT &&
        !(is_extended && job->write.vtables))
        pgo_warn(args->observer, "the vtable counts are left out; --text and "
                                 "--extbinary-write-vtable-type-prof keep them");
    return true;
}

#define AT(field) offsetof(pgo_supplement_options, field)
static const cli_option supplement_options[] = {
    {"supplement-instr-with-sample", CLI_STRING, AT(path), "FILE",
     "Warm up the functions that training left cold and this sample profile did not"},
    {"zero-counter-threshold", CLI_DOUBLE, AT(zero_share), "SHARE",
     "With a larger share of zeros, replace a function's counts instead of scaling them (0.7)",
     .hidden = true},
    {"suppl-min-size-threshold", CLI_UNSIGNED, AT(least_counters), "N",
     "Leave functions with fewer counters alone (10)", .hidden = true},
    {"instr-prof-cold-threshold", CLI_UNSIGNED, AT(cold), "N",
     "Counts up to N are cold in training (0: as its summary says)", .hidden = true},
    {0},
};
#undef AT

static const pgo_supplement_options supplement_defaults = {.zero_share = 0.7, .least_counters = 10};

const cli_group cli_supplement_group = {"Supplementing with samples", supplement_options,
                                        sizeof(pgo_supplement_options), &supplement_defaults,
                                        CLI_INSTR};

bool cli_supplement_options(const cli_args *args, pgo_supplement_options *options, pgo_error *err)
{
    *options = *(const pgo_supplement_options *)cli_settings(args, &cli_supplement_group);
    options->observer = args->observer;
    return reject_unless(
        args, options->path,
        NAMES("zero-counter-threshold", "suppl-min-size-threshold", "instr-prof-cold-threshold"),
        "it needs --supplement-instr-with-sample", err);
}
