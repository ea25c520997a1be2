/* `merge` for sample profiles. */
#include "cli/merge_kinds.h"

#include "cli/sample_options.h"
#include "cli/switches.h"
#include "sample/gcov/release.h"

#define AT(field) offsetof(pgo_sample_merge_options, field)
static const cli_option output_options[] = {
    {"use-md5", CLI_FLAG, AT(write.use_md5), NULL, "Write the MD5 of each name in its place"},
    {"compress-all-sections", CLI_FLAG, AT(write.compress), NULL, "Compress with zlib"},
    {"gen-partial-profile", CLI_FLAG, AT(write.partial), NULL,
     "Tell the compiler that a function without samples need not be cold", .hidden = true},
    {"split-layout", CLI_FLAG, AT(write.split), NULL,
     "Set the functions without inlined callees apart, for ThinLTO", .hidden = true},
    {"extbinary-write-vtable-type-prof", CLI_FLAG, AT(write.vtables), NULL,
     "Keep vtable counts, which only Clang 22 and later can read", .hidden = true},
    {"output-size-limit", CLI_U64, AT(write.size_limit), "BYTES",
     "Leave out the coldest functions until the output fits"},
    {"prof-sym-list", CLI_STRING, AT(finishing.symbols_path), "FILE",
     "Add these names, one on a line, to the list of the binary's functions", .hidden = true,
     .role = CLI_READ},
    {"drop-profile-symbol-list", CLI_FLAG, AT(drop_symbols), NULL,
     "Leave out the symbol lists of the inputs", .hidden = true},
    {"convert-sample-profile-layout", CLI_CHOICE, AT(finishing.shape), "nest|flat",
     "Turn contexts into inlined callees, or leave one record for each function",
     .number = PGO_SAMPLE_NEST},
    {"generate-merged-base-profiles", CLI_FLAG, AT(finishing.copy_to_base), NULL,
     "When nesting, also add each context to its function's own record", .hidden = true},
    {"sample-merge-cold-context", CLI_FLAG, AT(finishing.trimming.merge), NULL,
     "Shorten cold contexts and sum those that become equal"},
    {"sample-frame-depth-for-cold-context", CLI_UNSIGNED, AT(finishing.trimming.frames), "N",
     "The frames that a shortened context keeps (1)", .hidden = true},
    {"sample-trim-cold-context", CLI_FLAG, AT(finishing.trimming.trim), NULL,
     "Leave out cold contexts"},
    {"profile-summary-cutoff-cold", CLI_UNSIGNED, AT(finishing.cold.cutoff), "MILLIONTHS",
     "Cold is below the counts that make up this share of all (999999)", .hidden = true},
    {"profile-summary-cold-count", CLI_U64, AT(finishing.cold.count), "N",
     "Cold is below N samples", .hidden = true},
    {0},
};
#undef AT

static const pgo_sample_merge_options output_defaults = {
    .finishing = {.trimming.frames = 1, .cold.cutoff = PGO_COLD_CUTOFF}};

const cli_group cli_merge_sample_group = {"Sample profiles", output_options,
                                          sizeof(pgo_sample_merge_options), &output_defaults,
                                          CLI_SAMPLE};

/* Scripts know these warnings by LLVM's words, in which `spelling` stands for the option. */
static bool needs_extended(const cli_args *args, const char *name, const char *spelling,
                           pgo_failure *err)
{
    if (!args->as_llvm)
        return cli_reject(args, name, "only --extbinary output has it", err);
    if (cli_given(args, name))
        pgo_warn(args->observer, "-%s is ignored. Specify -extbinary to enable it",
                 spelling ? spelling : name);
    return true;
}

static bool check_format(const cli_args *args, pgo_merge_format format, pgo_failure *err)
{
    if (format == PGO_MERGE_EXTBINARY)
        return true;
    if (format != PGO_MERGE_TEXT)
        needs_extended(args, "split-layout", NULL, err);
    needs_extended(args, "compress-all-sections", "compress-all-section", err);
    needs_extended(args, "use-md5", NULL, err);
    needs_extended(args, "gen-partial-profile", NULL, err);
    cli_reject_all(args, CLI_NAMES("prof-sym-list", "extbinary-write-vtable-type-prof"),
                   "only --extbinary output has it", err);
    return pgo_ok(err);
}

/* --for gcc-N implies --gcc. */
static bool choose_gcc(const cli_args *args, pgo_merge_request *request, pgo_failure *err)
{
    const char *name = cli_merge_reader(args);
    if (!name)
        return true;
    request->sample.write.gcc_release = pgo_gcc_release_named(name, err);
    pgo_failure_at(err, "--for");
    if (!request->sample.write.gcc_release)
        return pgo_ok(err) &&
               cli_reject(args, "for", "it does not apply to sample profiles, except as gcc-N",
                          err);
    if (request->format == PGO_MERGE_EXTBINARY && !cli_given(args, "extbinary"))
        request->format = PGO_MERGE_GCC;
    if (request->format != PGO_MERGE_GCC)
        return pgo_fail(err, PGO_INVALID, "%s does not read that format; give --gcc", name);
    return true;
}

static bool check_reshaping(const cli_args *args, pgo_sample_finishing *how, pgo_failure *err)
{
    if (how->trimming.frames == 0)
        return pgo_fail(err, PGO_INVALID,
                        "--sample-frame-depth-for-cold-context must be at least 1");
    cli_threshold(args, "profile-summary-cutoff-cold", "profile-summary-cold-count", &how->cold,
                  err);
    cli_reject_if(args, !how->trimming.merge && !how->trimming.trim,
                  CLI_NAMES("profile-summary-cutoff-cold", "profile-summary-cold-count"),
                  "it needs --sample-merge-cold-context or --sample-trim-cold-context", err);
    cli_reject_if(args, !how->trimming.merge, CLI_NAMES("sample-frame-depth-for-cold-context"),
                  "it needs --sample-merge-cold-context", err);
    cli_reject_if(args, how->shape != PGO_SAMPLE_NEST, CLI_NAMES("generate-merged-base-profiles"),
                  "it needs --convert-sample-profile-layout=nest", err);
    return pgo_ok(err);
}

bool cli_check_sample_sum(const cli_args *args, pgo_merge_format format, pgo_sample_traits traits,
                          pgo_failure *err)
{
    static const char why[] = "the inputs have no calling contexts";
    const pgo_sample_merge_options *s = cli_settings(args, &cli_merge_sample_group);
    cli_check_sample_input(args, traits, format == PGO_MERGE_EXTBINARY, err);
    if (!traits.has_contexts) {
        cli_reject(args, "sample-merge-cold-context", why, err);
        cli_reject(args, "sample-trim-cold-context", why, err);
        if (s->finishing.shape == PGO_SAMPLE_NEST)
            cli_reject(args, "convert-sample-profile-layout", why, err);
    }
    return pgo_ok(err);
}

bool cli_request_sample(const cli_args *args, pgo_merge_request *request, pgo_failure *err)
{
    pgo_sample_merge_options *sample = &request->sample;
    *sample = *(const pgo_sample_merge_options *)cli_settings(args, &cli_merge_sample_group);
    sample->read = cli_sample_read_options(args);
    sample->write.dropped = cli_sample_dropped(args);
    sample->write.grouping = sample->finishing.grouping = cli_sample_grouping(args);
    if (!cli_check_kinds(args, CLI_SAMPLE, err) || !choose_gcc(args, request, err))
        return false;
    return check_format(args, request->format, err) &&
           check_reshaping(args, &sample->finishing, err);
}
