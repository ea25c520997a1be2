#include "analysis/load.h"

#include "instr/reader.h"

/* The only input that is named, if it has no weight; else its path is NULL. */
static pgo_input_spec only_input(const pgo_input_names *from)
{
    if (from->list || from->weighted_paths.count || from->paths.count + from->spec_count != 1)
        return (pgo_input_spec){0};
    if (from->paths.count)
        return (pgo_input_spec){from->paths.items[0], 1};
    return from->specs[0].weight == 1 ? from->specs[0] : (pgo_input_spec){0};
}

const char *pgo_label_of(const pgo_input_names *from)
{
    const char *path = only_input(from).path;
    return path ? path : "the sum of the inputs";
}

static pgo_merge_request plain_request(const pgo_input_names *from, const pgo_load_options *options)
{
    pgo_merge_request request = PGO_MERGE_DEFAULTS;
    request.from = *from;
    request.as_llvm = options->as_llvm;
    request.failure_mode =
        options->tolerates_damage ? PGO_FAIL_IF_ALL_INVALID : PGO_FAIL_IF_ANY_INVALID;
    request.is_quiet = options->tolerates_damage;
    request.sample.read = options->sample;
    request.correlation = options->correlation;
    request.profiled_binaries = options->profiled_binaries;
    request.threads = options->threads;
    request.observer = options->observer;
    return request;
}

static bool check_survey(void *unused, const pgo_merge_survey *survey, pgo_merge_request *request,
                         pgo_failure *err)
{
    (void)unused;
    bool has_counters = survey->contents & (PGO_COUNTER_CONTENTS | 1U << PGO_CONTENT_UNKNOWN);
    if (survey->contents && !has_counters && pgo_merge_correlates(request))
        return pgo_fail(
            err, PGO_INVALID,
            "--%s has no effect: it applies only to instrumented profiles; leave it out",
            request->correlation.mode == PGO_CORRELATE_BINARY ? "binary-file" : "debug-info");
    if (survey->contents)
        return true;
    /* A directory that has a recording and no profile was surely meant for `gen`. */
    for (size_t i = 0; i < survey->inputs->list.count; i++) {
        const pgo_input *input = &survey->inputs->list.items[i];
        if (input->ignored_as == PGO_IGNORED_RECORDING)
            return pgo_fail_for_input(input, err);
    }
    return true;
}

bool pgo_require_counts(void *unused, const pgo_merge_survey *survey, pgo_merge_request *request,
                        pgo_failure *err)
{
    if (survey->contents & PGO_ONLY_MEMPROF_CONTENTS)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "a MemProf profile has no counts to ask about; 'show --memory' prints it");
    return check_survey(unused, survey, request, err);
}

pgo_merge_request pgo_model_request(const pgo_input_names *from, const pgo_load_options *options)
{
    pgo_merge_request request = plain_request(from, options);
    request.allows_empty = true;
    request.instr.max_traces = 0;
    request.sample.drop_symbols = true;
    request.hooks.surveyed = pgo_require_counts;
    return request;
}

bool pgo_load_model(const pgo_input_names *from, const pgo_load_options *options,
                    pgo_merge_result *result, pgo_failure *err)
{
    pgo_merge_request request = pgo_model_request(from, options);
    return pgo_merge(&request, result, err);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool merge_into_memory(pgo_encoded_profile *profile, const pgo_input_names *from,
                              const pgo_load_options *options, pgo_failure *err)
{
    pgo_merge_request request = plain_request(from, options);
    request.instr.keep_vtable_names = true;
    request.instr.memprof.full_schema = true;
    request.hooks.surveyed = check_survey;
    request.memory = &profile->bytes;
    request.is_read_back = true;
    profile->bytes.err = err;
    if (pgo_merge(&request, &profile->sum, err))
        pgo_source_borrow(&profile->source, profile->bytes.data, profile->bytes.size);
    profile->bytes.err = NULL;
    if (profile->sum.has_no_inputs) {
        pgo_failure_clear(err); /* names were given, so the merge's words would mislead */
        pgo_failure_set_in(err, profile->label, PGO_INVALID,
                           "there is no profile in it; has the program ended, and did it exit "
                           "normally?");
    }
    return pgo_ok(err);
}

bool pgo_load_encoded(pgo_encoded_profile *profile, const pgo_input_names *from,
                      const pgo_load_options *options, pgo_failure *err)
{
    *profile = (pgo_encoded_profile){.label = pgo_label_of(from), .content = PGO_CONTENT_UNKNOWN};
    if (!pgo_ok(err))
        return false;
    pgo_input_spec only = {0};
    if (options->correlation.path_count == 0)
        only = only_input(from);
    if (only.bytes.data)
        pgo_source_borrow(&profile->source, only.bytes.data, only.bytes.size);
    else if (only.path && (options->as_llvm || !is_directory(only.path)))
        pgo_source_open(&profile->source, only.path, err);
    else if (!merge_into_memory(profile, from, options, err))
        return false;
    if (pgo_ok(err))
        profile->content = pgo_classify(&profile->source, err);
    pgo_failure_in(err, profile->label);
    return pgo_ok(err);
}

void pgo_encoded_profile_close(pgo_encoded_profile *profile)
{
    pgo_source_free(&profile->source);
    pgo_buffer_free(&profile->bytes);
    pgo_merge_result_free(&profile->sum);
}

unsigned pgo_encoded_contents(const pgo_encoded_profile *profile)
{
    return profile->sum.contents ? profile->sum.contents : 1U << profile->content;
}

/* The content, if it is all in memory and will do: a compact file needs its path to find its
 * layout. */
static pgo_str bytes_at_hand(pgo_source *source, pgo_failure *err)
{
    if (source->is_file && pgo_instr_sniff(source, err) == PGO_INSTR_COMPACT)
        return (pgo_str){0};
    if (source->size == 0)
        return pgo_str_of("");
    if (source->window_start == 0 && source->window_end == source->size)
        return (pgo_str){(const char *)source->window, source->size};
    return (pgo_str){0};
}

pgo_instr_profile *pgo_decode_instr(pgo_encoded_profile *profile, const pgo_load_options *options,
                                    pgo_failure *err)
{
    pgo_input_spec spec = {profile->label, 1, bytes_at_hand(&profile->source, err)};
    pgo_failure_in(err, profile->label);
    pgo_merge_request request =
        plain_request(&(pgo_input_names){.specs = &spec, .spec_count = 1}, options);
    request.kind = PGO_INSTR_KIND;
    request.skips_survey = true;
    request.correlation.path_count = 0; /* loading has done that */
    request.allows_empty = true;
    request.instr.keep_vtable_names = true;
    request.instr.max_traces = request.instr.max_trace_length = UINT64_MAX;
    pgo_merge_result result;
    pgo_merge(&request, &result, err);
    pgo_instr_profile *model = result.instr;
    result.instr = NULL;
    pgo_merge_result_free(&result);
    return model;
}
