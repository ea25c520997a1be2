/* The stages of a conversion, in order. */
#include "base/run_both.h"
#include "gen/infer/hot_calls.h"
#include "gen/preinline/preinline.h"
#include "gen/symbolize/listing.h"
#include "sample/list.h"
#include "sample/read.h"

static void list_warnings(pgo_job *job)
{
    const pgo_observer *observer = job->options->observer;
    pgo_counts *counts = &job->counts;
    pgo_tally_sort(&counts->bad_returns, job->err);
    for (size_t i = 0; i < counts->bad_returns.entries.count; i++)
        pgo_warn(observer,
                 "Truncated stack sample due to invalid return address at 0x%" PRIx64
                 ", likely caused by frame pointer omission",
                 counts->bad_returns.entries.items[i].a);
    pgo_tally_sort(&counts->lost_ranges, job->err);
    for (size_t i = 0; i < counts->lost_ranges.entries.count; i++) {
        pgo_tally_entry range = counts->lost_ranges.entries.items[i];
        pgo_warn(observer, "[%8" PRIx64 ",%8" PRIx64 "]: %s (count: %" PRIu64 ")", range.a, range.b,
                 pgo_fate_of_range((pgo_fate)range.owner), range.count);
    }
}

static bool prepare_sources(pgo_job *job)
{
    return pgo_sources_prepare(&job->sources, job->hit.items, job->hit.count, job->options->threads,
                               job->err);
}

static bool read_counts(pgo_job *job)
{
    const pgo_gen_options *options = job->options;
    bool is_recorded = options->inputs[0].kind != PGO_GEN_UNSYMBOLIZED;
    job->counts.keeps_lost_ranges = options->lists_warnings;
    if (is_recorded)
        pgo_job_read_recordings(job);
    for (size_t i = 0; !is_recorded && i < options->input_count && pgo_ok(job->err); i++)
        pgo_job_read_unsymbolized(job, options->inputs[i].path);
    if (!pgo_ok(job->err))
        return false;
    job->account->is_complete = true;
    job->account->has_contexts = job->counts.kind != PGO_CONTEXT_NONE;
    if (options->mmap_log && options->mmap_log->drain)
        pgo_buffer_flush(options->mmap_log);
    if (options->lists_warnings)
        list_warnings(job);
    pgo_gen_account_tell(job->account, options->observer);

    if (!pgo_counts_sort(&job->counts, job->err))
        return false;
    if (!is_recorded || job->counts.kind == PGO_CONTEXT_NONE)
        return true;
    if (job->program.probes)
        return pgo_job_limit_stacks(job);
    return pgo_job_find_counted(job) && prepare_sources(job) && pgo_job_name_stacks(job);
}

/* The list lets the compiler take functions that were never sampled for cold, and keep them small.
 * That pays for the inlining that a sample profile brings. */
static bool list_symbols(pgo_job *job)
{
    const pgo_gen_options *options = job->options;
    bool is_wanted = options->lists_symbols ||
                     ((job->is_inferred || job->is_from_software) && !options->omits_symbols &&
                      options->encoding.format == PGO_SAMPLE_EXTENDED);
    const pgo_functions *table = &job->program.functions;
    pgo_sample_profile *profile = job->profile;
    profile->symbols.count = 0;
    for (size_t i = 0; is_wanted && i < table->part_count; i++) {
        pgo_str text = table->functions[table->parts[i].function].name;
        const pgo_sample_name *name = pgo_sample_intern(profile->names, text, job->err);
        if (!name || !PGO_PUSH(&profile->symbols, job->err, name))
            return false;
    }
    pgo_sample_tidy_symbols(profile);
    return true;
}

static void release_binary(pgo_job *job)
{
    free(job->probes.probes.items);
    free(job->probes.bodies.items);
    free(job->hit.items);
    job->probes = (pgo_probe_table){0};
    job->hit.items = NULL;
    pgo_map_free(&job->interned);
    pgo_sources_free(&job->sources);
    pgo_program_close(&job->program);
}

/* Takes what else the result needs from the binary, whose memory then serves the later stages. */
static bool leave_binary(pgo_job *job)
{
    job->profile->traits.flow_sensitive = job->program.is_flow_sensitive;
    if (job->options->probe_log && job->program.probes)
        pgo_put_probe_descriptors(job->options->probe_log, job->program.probes);
    list_symbols(job);
    pgo_program_is_unchanged(&job->program, job->err);
    release_binary(job);
    return pgo_ok(job->err);
}

static bool count_contexts(void *context, pgo_error *err)
{
    pgo_job *job = ((pgo_sizes *)context)->job;
    if (job->counts.kind == PGO_CONTEXT_STACKS)
        pgo_job_count_context_probes(job);
    else if (job->counts.kind == PGO_CONTEXT_NAMED)
        pgo_job_count_context_lines(job);
    pgo_counts_free(&job->counts);
    return pgo_ok(err) && pgo_job_find_thresholds(job);
}

static bool measure_code(void *context, pgo_error *err)
{
    pgo_sizes *sizes = context;
    const pgo_gen_inline_options *options = &sizes->job->options->inlining;
    return !options->is_on || !options->measures_code || pgo_sizes_measure(sizes, err);
}

/* Counting probes needs no debug information, so the code is measured meanwhile. */
static bool make_contexts(pgo_job *job)
{
    pgo_sizes sizes = {job};
    unsigned threads = job->counts.kind == PGO_CONTEXT_NAMED ? 1 : job->options->threads;
    bool ok = pgo_run_beside(threads, count_contexts, measure_code, &sizes, job->err) &&
              leave_binary(job) && (!job->options->inlining.is_on || pgo_preinline(job, &sizes));
    pgo_sizes_free(&sizes);
    return ok && pgo_job_trim_contexts(job);
}

static bool trim_flat(pgo_job *job)
{
    return leave_binary(job) && (!job->options->trims_cold ||
                                 (pgo_job_find_thresholds(job) && pgo_job_trim_functions(job)));
}

static bool inline_hot_calls(pgo_job *job)
{
    int percent = job->options->hot_call_growth;
    if (percent < 0 && (job->is_inferred || job->is_from_software))
        percent = PGO_HOT_CALL_GROWTH;
    return percent <= 0 || job->program.probes ||
           pgo_inline_hot_calls(job->profile, &job->program.functions, (unsigned)percent, job->err);
}

static bool symbolize(pgo_job *job)
{
    bool has_contexts = job->counts.kind != PGO_CONTEXT_NONE, has_probes = job->program.probes;
    if (job->options->hot_call_growth > 0 && (has_contexts || has_probes))
        pgo_warn(job->options->observer,
                 "--hot-call-growth has no effect on a profile with contexts or probes");
    job->profile->traits =
        (pgo_sample_traits){.has_contexts = has_contexts, .has_probes = has_probes};
    return pgo_job_find_counted(job) &&
           (has_probes ? pgo_job_decode_probes(job) : prepare_sources(job)) &&
           (has_contexts ? make_contexts(job)
                         : pgo_job_count_flat(job) && inline_hot_calls(job) && trim_flat(job));
}

static bool read_profile(pgo_job *job)
{
    job->profile = pgo_sample_load(job->options->inputs[0].path, NULL, job->err);
    if (!job->profile)
        return false;
    job->sources.names = job->profile->names;
    job->account->is_complete = true;
    job->account->has_contexts = job->profile->traits.has_contexts;
    if (!job->account->has_contexts)
        return trim_flat(job);
    return pgo_job_find_profiled(job) && pgo_job_decode_probes(job) && make_contexts(job);
}

static void put_why_empty(pgo_buffer *out, const pgo_job *job)
{
    const pgo_gen_account *account = job->account;
    bool has_samples = pgo_fates_total(account->samples) && !account->samples[PGO_FATE_USED];
    const uint64_t *counts = has_samples ? account->samples : account->ranges;
    pgo_fate cause = counts[PGO_FATE_USED] ? PGO_FATE_USED : pgo_fates_worst(counts);
    if (job->options->allows_empty && has_samples)
        pgo_put(out, "No samples in perf script! ");
    pgo_putf(out, "%s: the profile has no samples: ", job->options->binary);
    if (cause == PGO_FATE_USED) {
        pgo_put(out,
                job->options->trims_cold && job->profile->roots.count
                    ? "all functions are cold; leave out --trim-cold-profile."
                    : "the input counts nothing in its functions; record a run of this binary, "
                      "for longer.");
        return;
    }
    pgo_putf(out, "%" PRIu64 " of %" PRIu64 " %s %s; %s.", counts[cause], pgo_fates_total(counts),
             has_samples ? "samples" : "ranges", pgo_fate_cause(cause), pgo_fate_remedy(cause));
    const pgo_buffer *more =
        cause <= PGO_FATE_NO_FUNCTION ? &job->missing_file : &job->other_binaries;
    pgo_put_bytes(out, more->data, more->size);
}

/* Whether to go on and write the result. */
static bool check_result(pgo_job *job)
{
    if (job->has_samples)
        return true;
    pgo_buffer why = {.err = job->err};
    put_why_empty(&why, job);
    pgo_str text = pgo_buffer_text(&why);
    if (job->options->allows_empty || job->options->fills_zeros)
        pgo_warn(job->options->observer, "%.*s", (int)text.size, text.data);
    else
        pgo_error_set(job->err, PGO_INCOMPATIBLE, "%.*s", (int)text.size, text.data);
    pgo_buffer_free(&why);
    return pgo_ok(job->err);
}

static void advise_on_density(const pgo_job *job)
{
    double density = job->account->density, wanted = job->options->wanted_density;
    if (density == 0)
        pgo_warn(job->options->observer, "The output profile is empty or the "
                                         "--profile-density-cutoff-hot option is set too low. "
                                         "Please check your command.");
    else if (density < wanted && !job->is_inferred)
        pgo_warn(job->options->observer,
                 "Sample PGO is estimated to optimize better with %.1fx more samples. Please "
                 "consider increasing sampling rate or profiling for longer duration to get more "
                 "samples.",
                 wanted / density);
}

static bool write_profile(pgo_job *job)
{
    const pgo_gen_options *options = job->options;
    if (!pgo_job_polish(job) || !check_result(job))
        return false;
    advise_on_density(job);
    pgo_sample_write_options encoding = options->encoding;
    encoding.threads = options->threads;
    return pgo_sample_save(job->profile, &encoding, options->output, job->err);
}

static bool convert(pgo_job *job)
{
    const char *missing = pgo_debug_missing_file(job->program.debug);
    if (missing)
        pgo_putf(&job->missing_file, " %s is missing, or from another build.", missing);
    if (job->options->inputs[0].kind == PGO_GEN_SAMPLE_PROFILE)
        return read_profile(job) && write_profile(job);
    if (!(job->profile = pgo_sample_new(NULL, job->err)))
        return false;
    job->sources.names = job->profile->names;
    if (!read_counts(job))
        return false;
    if (!job->options->writes_unsymbolized)
        return symbolize(job) && write_profile(job);
    job->has_samples = job->counts.ranges.entries.count || job->counts.branches.entries.count;
    return pgo_program_is_unchanged(&job->program, job->err) && check_result(job) &&
           pgo_job_write_unsymbolized(job);
}

static bool is_recording(pgo_gen_input input)
{
    return input.kind == PGO_GEN_RECORDING || input.kind == PGO_GEN_PERF_DATA;
}

static bool check_options(const pgo_gen_options *options, pgo_error *err)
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

bool pgo_gen(const pgo_gen_options *options, pgo_gen_account *account, pgo_error *err)
{
    *account = (pgo_gen_account){0};
    pgo_job job = {options, account, err, .other_binaries = {.err = err},
                   .missing_file = {.err = err}};
    job.sources.program = &job.program;
    if (check_options(options, err) && pgo_program_open(&job.program, options, err))
        convert(&job);
    release_binary(&job);
    pgo_counts_free(&job.counts);
    pgo_buffer_free(&job.other_binaries);
    pgo_buffer_free(&job.missing_file);
    pgo_sample_free(job.profile);
    return pgo_ok(err);
}
