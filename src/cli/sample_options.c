#include "cli/sample_options.h"

#include "cli/switches.h"

typedef struct input_settings {
    int last_pass;
    bool flow_sensitive, groups_contexts;
    uint64_t max_symbols;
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
    {"profile-symbol-list-cutoff", CLI_U64, AT(max_symbols), "N",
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
        .max_symbols = settings->max_symbols};
}

pgo_sample_grouping cli_sample_grouping(const cli_args *args)
{
    const input_settings *settings = cli_settings(args, &cli_sample_input_group);
    return settings->groups_contexts ? PGO_SAMPLE_GROUP_CONTEXTS : PGO_SAMPLE_GROUP_NOTHING;
}

unsigned cli_sample_dropped(const cli_args *args)
{
    if (args->as_llvm)
        return PGO_SAMPLE_DROPPED_BY_LLVM;
    unsigned dropped = 0;
    if (cli_given(args, "gen-partial-profile"))
        dropped |= PGO_SAMPLE_PARTIAL_FLAG;
    if (cli_given(args, "extbinary-write-vtable-type-prof"))
        dropped |= PGO_SAMPLE_VTABLE_COUNTS;
    return dropped;
}

bool cli_check_sample_input(const cli_args *args, pgo_sample_traits traits, bool writes_flags,
                            pgo_failure *err)
{
    bool uses_mark = writes_flags || cli_given(args, "fs-discriminator-pass");
    if (!traits.flow_sensitive) {
        cli_reject(args, "profile-isfs", "it applies only to text and --binary inputs", err);
        cli_reject(args, "fs-discriminator-pass",
                   "the input is not marked as flow-sensitive, as --profile-isfs would", err);
    } else if (!uses_mark) {
        cli_reject(args, "profile-isfs",
                   "it needs --fs-discriminator-pass or a merge to --extbinary", err);
    }
    if (!traits.has_contexts)
        cli_reject(args, "profile-summary-contextless", "the input has no calling contexts", err);
    return pgo_ok(err);
}

#define AT(field) offsetof(pgo_supplement_options, field)
static const cli_option supplement_options[] = {
    {"supplement-instr-with-sample", CLI_STRING, AT(path), "FILE",
     "Warm up the functions that training left cold and this sample profile did not",
     .hidden = true, .role = CLI_READ},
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

bool cli_supplement_options(const cli_args *args, pgo_supplement_options *options, pgo_failure *err)
{
    *options = *(const pgo_supplement_options *)cli_settings(args, &cli_supplement_group);
    options->observer = args->observer;
    return cli_reject_if(args, !options->path,
                         CLI_NAMES("zero-counter-threshold", "suppl-min-size-threshold",
                                   "instr-prof-cold-threshold"),
                         "it needs --supplement-instr-with-sample", err);
}
