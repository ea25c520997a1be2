/* The stages of a conversion, in order. */
#include "gen/gen.h"

#include "base/run_both.h"
#include "gen/infer/hot_calls.h"
#include "gen/preinline/preinline.h"
#include "gen/symbolize/listing.h"
#include "gen/unsampled.h"
#include "sample/list.h"
#include "sample/read.h"

static void list_warnings(pgo_conversion *conversion)
{
    const pgo_observer *observer = conversion->options->observer;
    pgo_counts *counts = &conversion->counts;
    pgo_count_table_sort(&counts->bad_returns, conversion->err);
    for (size_t i = 0; i < counts->bad_returns.entries.count; i++)
        pgo_warn(observer,
                 "Truncated stack sample due to invalid return address at 0x%" PRIx64
                 ", likely caused by frame pointer omission",
                 counts->bad_returns.entries.items[i].a);
    pgo_count_table_sort(&counts->lost_ranges, conversion->err);
    for (size_t i = 0; i < counts->lost_ranges.entries.count; i++) {
        pgo_count_entry range = counts->lost_ranges.entries.items[i];
        pgo_warn(observer, "[%8" PRIx64 ",%8" PRIx64 "]: %s (count: %" PRIu64 ")", range.a, range.b,
                 pgo_outcome_of_range((pgo_outcome)range.owner), range.count);
    }
}

static bool prepare_sources(pgo_conversion *conversion)
{
    return pgo_sources_prepare(&conversion->sources, conversion->sampled.items,
                               conversion->sampled.count, conversion->options->threads,
                               conversion->err);
}

static bool read_counts(pgo_conversion *conversion)
{
    const pgo_gen_options *options = conversion->options;
    bool is_recorded = options->inputs[0].kind != PGO_GEN_UNSYMBOLIZED;
    conversion->counts.keeps_lost_ranges = options->lists_warnings;
    if (is_recorded)
        pgo_conversion_read_recordings(conversion);
    for (size_t i = 0; !is_recorded && i < options->input_count && pgo_ok(conversion->err); i++)
        pgo_conversion_read_unsymbolized(conversion, options->inputs[i].path);
    if (!pgo_ok(conversion->err))
        return false;
    conversion->account->is_complete = true;
    conversion->account->has_contexts = conversion->counts.kind != PGO_CONTEXT_NONE;
    if (options->mmap_log && options->mmap_log->drain)
        pgo_buffer_flush(options->mmap_log);
    if (options->lists_warnings)
        list_warnings(conversion);
    pgo_gen_account_report(conversion->account, options->observer);

    if (!pgo_counts_sort(&conversion->counts, conversion->err))
        return false;
    if (!is_recorded || conversion->counts.kind == PGO_CONTEXT_NONE)
        return true;
    if (conversion->program.probes)
        return pgo_conversion_limit_stacks(conversion);
    return pgo_conversion_find_counted(conversion) && prepare_sources(conversion) &&
           pgo_conversion_name_stacks(conversion);
}

static void release_binary(pgo_conversion *conversion)
{
    free(conversion->probes.probes.items);
    free(conversion->probes.bodies.items);
    free(conversion->sampled.items);
    conversion->probes = (pgo_probe_table){0};
    conversion->sampled.items = NULL;
    pgo_map_free(&conversion->interned);
    pgo_sources_free(&conversion->sources);
    pgo_program_close(&conversion->program);
}

/* Takes what else the result needs from the binary, whose memory then serves the later stages. */
static bool leave_binary(pgo_conversion *conversion)
{
    conversion->profile->traits.flow_sensitive = conversion->program.is_flow_sensitive;
    if (conversion->options->probe_log && conversion->program.probes)
        pgo_put_probe_descriptors(conversion->options->probe_log, conversion->program.probes);
    pgo_conversion_list_symbols(conversion);
    pgo_program_is_unchanged(&conversion->program, conversion->err);
    release_binary(conversion);
    return pgo_ok(conversion->err);
}

static bool count_contexts(void *context, pgo_failure *err)
{
    pgo_conversion *conversion = ((pgo_sizes *)context)->conversion;
    if (conversion->counts.kind == PGO_CONTEXT_STACKS)
        pgo_conversion_count_context_probes(conversion);
    else if (conversion->counts.kind == PGO_CONTEXT_NAMED)
        pgo_conversion_count_context_lines(conversion);
    pgo_counts_free(&conversion->counts);
    return pgo_ok(err) && pgo_conversion_find_thresholds(conversion);
}

static bool measure_code(void *context, pgo_failure *err)
{
    pgo_sizes *sizes = context;
    const pgo_gen_inline_options *options = &sizes->conversion->options->inlining;
    return !options->is_on || !options->measures_code || pgo_sizes_measure(sizes, err);
}

/* Counting probes needs no debug information, so the code is measured meanwhile. */
static bool make_contexts(pgo_conversion *conversion)
{
    pgo_sizes sizes = {conversion};
    unsigned threads =
        conversion->counts.kind == PGO_CONTEXT_NAMED ? 1 : conversion->options->threads;
    bool ok = pgo_run_both(threads, count_contexts, measure_code, &sizes, conversion->err) &&
              leave_binary(conversion) &&
              (!conversion->options->inlining.is_on || pgo_preinline(conversion, &sizes));
    pgo_sizes_free(&sizes);
    return ok && pgo_conversion_trim_contexts(conversion);
}

static bool trim_flat(pgo_conversion *conversion)
{
    return leave_binary(conversion) &&
           (!conversion->options->trims_cold || (pgo_conversion_find_thresholds(conversion) &&
                                                 pgo_conversion_trim_functions(conversion)));
}

static bool inline_hot_calls(pgo_conversion *conversion)
{
    int percent = conversion->options->hot_call_growth;
    if (percent < 0 && pgo_conversion_is_estimated(conversion))
        percent = PGO_HOT_CALL_GROWTH;
    return percent <= 0 || conversion->program.probes ||
           pgo_inline_hot_calls(conversion->profile, &conversion->program.functions,
                                (unsigned)percent, conversion->err);
}

static bool symbolize(pgo_conversion *conversion)
{
    bool has_contexts = conversion->counts.kind != PGO_CONTEXT_NONE,
         has_probes = conversion->program.probes;
    if (conversion->options->hot_call_growth > 0 && (has_contexts || has_probes))
        pgo_warn(conversion->options->observer,
                 "--hot-call-growth has no effect on a profile with contexts or probes");
    conversion->profile->traits =
        (pgo_sample_traits){.has_contexts = has_contexts, .has_probes = has_probes};
    return pgo_conversion_find_counted(conversion) &&
           (has_probes ? pgo_conversion_decode_probes(conversion) : prepare_sources(conversion)) &&
           (has_contexts ? make_contexts(conversion)
                         : pgo_conversion_count_flat(conversion) && inline_hot_calls(conversion) &&
                               trim_flat(conversion));
}

static bool read_profile(pgo_conversion *conversion)
{
    conversion->profile =
        pgo_sample_load(conversion->options->inputs[0].path, NULL, conversion->err);
    if (!conversion->profile)
        return false;
    conversion->sources.names = conversion->profile->names;
    conversion->account->is_complete = true;
    conversion->account->has_contexts = conversion->profile->traits.has_contexts;
    if (!conversion->account->has_contexts)
        return trim_flat(conversion);
    return pgo_conversion_find_profiled(conversion) && pgo_conversion_decode_probes(conversion) &&
           make_contexts(conversion);
}

static void put_why_empty(pgo_buffer *out, const pgo_conversion *conversion)
{
    const pgo_gen_account *account = conversion->account;
    bool has_samples = pgo_outcomes_total(account->samples) && !account->samples[PGO_OUTCOME_USED];
    const uint64_t *counts = has_samples ? account->samples : account->ranges;
    pgo_outcome cause = counts[PGO_OUTCOME_USED] ? PGO_OUTCOME_USED : pgo_outcomes_worst(counts);
    if (conversion->options->as_llvm && has_samples)
        pgo_put(out, "No samples in perf script! ");
    pgo_putf(out, "%s: the profile has no samples: ", conversion->options->binary);
    if (cause == PGO_OUTCOME_USED) {
        pgo_put(out,
                conversion->options->trims_cold && conversion->profile->roots.count
                    ? "all functions are cold; leave out --trim-cold-profile."
                    : "the input counts nothing in its functions; record a run of this binary, "
                      "for longer.");
        return;
    }
    pgo_putf(out, "%" PRIu64 " of %" PRIu64 " %s %s; %s.", counts[cause],
             pgo_outcomes_total(counts), has_samples ? "samples" : "ranges",
             pgo_outcome_cause(cause), pgo_outcome_remedy(cause));
    const pgo_buffer *more =
        cause <= PGO_OUTCOME_NO_FUNCTION ? &conversion->missing_file : &conversion->other_binaries;
    pgo_put_bytes(out, more->data, more->size);
}

/* Whether to go on and write the result. */
static bool check_result(pgo_conversion *conversion)
{
    if (conversion->has_samples)
        return true;
    pgo_buffer why = {.err = conversion->err};
    put_why_empty(&why, conversion);
    pgo_str text = pgo_buffer_text(&why);
    if (conversion->options->as_llvm || conversion->options->fills_zeros)
        pgo_warn(conversion->options->observer, "%.*s", (int)text.size, text.data);
    else
        pgo_failure_set(conversion->err, PGO_INCOMPATIBLE, "%.*s", (int)text.size, text.data);
    pgo_buffer_free(&why);
    return pgo_ok(conversion->err);
}

static void advise_on_density(const pgo_conversion *conversion)
{
    double density = conversion->account->density, wanted = conversion->options->wanted_density;
    if (density == 0)
        pgo_warn(conversion->options->observer,
                 "The output profile is empty or the "
                 "--profile-density-cutoff-hot option is set too low. "
                 "Please check your command.");
    else if (density < wanted && !conversion->is_inferred)
        pgo_warn(conversion->options->observer,
                 "Sample PGO is estimated to optimize better with %.1fx more samples. Please "
                 "consider increasing sampling rate or profiling for longer duration to get more "
                 "samples.",
                 wanted / density);
}

static bool write_profile(pgo_conversion *conversion)
{
    const pgo_gen_options *options = conversion->options;
    if (!pgo_conversion_finalize(conversion) || !check_result(conversion))
        return false;
    advise_on_density(conversion);
    pgo_sample_write_options encoding = options->encoding;
    encoding.threads = options->threads;
    return pgo_sample_save(conversion->profile, &encoding, options->output, conversion->err);
}

static bool convert(pgo_conversion *conversion)
{
    const char *missing = pgo_debug_missing_file(conversion->program.debug);
    if (missing)
        pgo_putf(&conversion->missing_file, " %s is missing, or from another build.", missing);
    if (conversion->options->inputs[0].kind == PGO_GEN_SAMPLE_PROFILE)
        return read_profile(conversion) && write_profile(conversion);
    if (!(conversion->profile = pgo_sample_new(NULL, conversion->err)))
        return false;
    conversion->sources.names = conversion->profile->names;
    if (!read_counts(conversion))
        return false;
    if (!conversion->options->writes_unsymbolized)
        return symbolize(conversion) && write_profile(conversion);
    conversion->has_samples =
        conversion->counts.ranges.entries.count || conversion->counts.branches.entries.count;
    return pgo_program_is_unchanged(&conversion->program, conversion->err) &&
           check_result(conversion) && pgo_conversion_write_unsymbolized(conversion);
}

static bool is_recording(pgo_gen_input input)
{
    return input.kind == PGO_GEN_RECORDING || input.kind == PGO_GEN_PERF_DATA;
}

static bool check_options(const pgo_gen_options *options, pgo_failure *err)
{
    if (options->input_count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "Perf input file is missing, please use one of `--perfscript`, "
                        "`--perfdata` and `--unsymbolized-profile` for the input.");
    pgo_gen_input first = options->inputs[0];
    for (size_t i = 1; i < options->input_count; i++)
        if (is_recording(first) ? !is_recording(options->inputs[i])
                                : options->inputs[i].kind != PGO_GEN_UNSYMBOLIZED ||
                                      first.kind != PGO_GEN_UNSYMBOLIZED)
            return pgo_fail(err, PGO_INVALID,
                            "`--perfscript`, `--perfdata` and `--unsymbolized-profile` cannot be "
                            "used together. Pass recordings, or unsymbolized profiles, or one "
                            "sample profile.");
    if (!options->page_size || options->page_size & (options->page_size - 1))
        return pgo_fail(err, PGO_INVALID, "--page-size must be a power of two, such as 4K or 64K");
    if (options->contexts.longest_cycle < -1)
        return pgo_fail(err, PGO_INVALID, "Value of --compress-recursion should >= -1");
    if (options->contexts.cold_frames == 0)
        return pgo_fail(err, PGO_INVALID, "--csprof-max-cold-context-depth must be at least 1");
    if (pgo_max(options->hot.cutoff, options->cold.cutoff) > PGO_COLD_CUTOFF ||
        options->density_cutoff > PGO_CUTOFF_SCALE)
        return pgo_fail(err, PGO_INVALID,
                        "Desired percentile exceeds the maximum cutoff: cutoffs are in millionths");
    return true;
}

bool pgo_gen(const pgo_gen_options *options, pgo_gen_account *account, pgo_failure *err)
{
    *account = (pgo_gen_account){0};
    pgo_conversion conversion = {options, account, err, .other_binaries = {.err = err},
                                 .missing_file = {.err = err}};
    conversion.sources.program = &conversion.program;
    conversion.sources.joins_coroutines = !options->as_llvm;
    if (check_options(options, err) && pgo_program_open(&conversion.program, options, err))
        convert(&conversion);
    release_binary(&conversion);
    pgo_counts_free(&conversion.counts);
    pgo_buffer_free(&conversion.other_binaries);
    pgo_buffer_free(&conversion.missing_file);
    pgo_sample_free(conversion.profile);
    return pgo_ok(err);
}
