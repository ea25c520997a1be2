/* A merger only notes its inputs. They are gathered at each write, when the output is known and
 * can be kept out of the directories that are scanned. */
#include "pgokit/merge.h"

#include "api/failure.h"
#include "api/options.h"
#include "merge/classify.h"
#include "merge/merge.h"

struct pgo_merger {
    PGO_VEC(pgo_input_spec) inputs;
    pgo_arena arena;
};

pgo_merger *pgo_merger_new(pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    pgo_merger *result = pgo_ok(&err) ? PGO_NEW(pgo_merger, 1, &err) : NULL;
    pgo_api_leave(&err, error);
    return result;
}

void pgo_merger_free(pgo_merger *merger)
{
    if (!merger)
        return;
    free(merger->inputs.items);
    pgo_arena_free(&merger->arena);
    free(merger);
}

static bool add_input(pgo_merger *merger, pgo_input_spec input, pgo_failure *err)
{
    if (!pgo_ok(err))
        return false;
    if (input.weight == 0)
        return pgo_fail_in(err, input.path, PGO_INVALID, "input weight must be a positive integer");
    input.path = pgo_arena_copy(&merger->arena, pgo_str_of(input.path), err).data;
    return input.path && PGO_PUSH(&merger->inputs, err, input);
}

bool pgo_merger_add(pgo_merger *merger, const char *path, uint64_t weight, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = add_input(merger, (pgo_input_spec){path, weight}, &err);
    pgo_api_leave(&err, error);
    return result;
}

bool pgo_merger_add_memory(pgo_merger *merger, const char *name, const void *data, size_t size,
                           uint64_t weight, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = add_input(merger, (pgo_input_spec){name, weight, {size ? data : "", size}}, &err);
    pgo_api_leave(&err, error);
    return result;
}

static void refuse_if(bool is_idle, const char *option, const char *why, pgo_failure *err)
{
    if (is_idle)
        pgo_failure_set(err, PGO_INVALID, "the option %s has no effect: %s; leave it out", option,
                        why);
}

static bool check_sampled(const pgo_merge_options *o, pgo_failure *err)
{
    static const char why[] = "it does not apply to sample profiles";
    refuse_if(o->sparse, "sparse", why, err);
    refuse_if(o->compiler, "compiler", why, err);
    refuse_if(o->debug_info, "debug_info", why, err);
    refuse_if(o->binary_file, "binary_file", why, err);
    return pgo_ok(err);
}

static bool request_instrumented(const pgo_merge_options *o, pgo_merge_request *request,
                                 pgo_failure *err)
{
    if (o->format == PGO_FORMAT_GCC)
        return pgo_fail(err, PGO_INVALID, "PGO_FORMAT_GCC is only for sample profiles");
    request->instr.sparse = o->sparse;
    if (o->compiler)
        request->instr.reader = pgo_release_named(o->compiler, err);
    if (o->profiled_binary)
        request->profiled_binaries = (pgo_profiled_binaries){&o->profiled_binary, .count = 1};
    refuse_if(o->debug_info && o->binary_file, "binary_file", "debug_info is set", err);
    if (o->debug_info || o->binary_file) {
        request->correlation.mode = o->debug_info ? PGO_CORRELATE_DEBUG_INFO : PGO_CORRELATE_BINARY;
        request->correlation.paths = o->debug_info ? &o->debug_info : &o->binary_file;
        request->correlation.path_count = 1;
    }
    return pgo_ok(err);
}

static bool complete_request(void *options, const pgo_merge_survey *survey,
                             pgo_merge_request *request, pgo_failure *err)
{
    const pgo_merge_options *o = options;
    refuse_if(o->profiled_binary && !(survey->contents & 1U << PGO_CONTENT_RAW_MEMPROF),
              "profiled_binary", "no input is a raw MemProf profile", err);
    return survey->is_sampled ? check_sampled(o, err) : request_instrumented(o, request, err);
}

/* Writes to `memory` if that is not NULL, and `path` is then empty. */
static bool merge(const pgo_merger *merger, const char *path, pgo_buffer *memory,
                  const pgo_merge_options *options, pgo_failure *err)
{
    static const pgo_merge_format formats[] = {[PGO_SAMPLE_EXTENDED] = PGO_MERGE_EXTBINARY,
                                               [PGO_SAMPLE_BINARY] = PGO_MERGE_BINARY,
                                               [PGO_SAMPLE_TEXT] = PGO_MERGE_TEXT,
                                               [PGO_SAMPLE_GCOV] = PGO_MERGE_GCC};
    pgo_merge_options o;
    pgo_sample_format format;
    if (!pgo_take_options(&o, sizeof o, PGO_SIZE_THROUGH(pgo_merge_options, report), options,
                          err) ||
        !pgo_take_format(o.format, &format, err))
        return false;
    if (o.report && strcmp(o.report, path) == 0)
        return pgo_fail(err, PGO_INVALID, "the report and the output both name '%s'", path);

    pgo_merge_request request = PGO_MERGE_DEFAULTS;
    request.from.specs = merger->inputs.items;
    request.from.spec_count = merger->inputs.count;
    request.binary_access = PGO_BINARY_COPIED;
    request.failure_mode = o.skips_invalid ? PGO_FAIL_IF_ALL_INVALID : PGO_FAIL_IF_ANY_INVALID;
    request.output = path;
    request.memory = memory;
    request.format = formats[format];
    request.report = o.report;
    request.threads = o.threads;
    request.observer = o.observer;
    request.hooks = (pgo_merge_hooks){&o, complete_request};
    pgo_merge_result result;
    pgo_merge(&request, &result, err);
    pgo_merge_result_free(&result);
    return pgo_ok(err);
}

bool pgo_merger_write(const pgo_merger *merger, const char *path, const pgo_merge_options *options,
                      pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = merge(merger, path, NULL, options, &err);
    pgo_api_leave(&err, error);
    return result;
}

static void *write_memory(const pgo_merger *merger, size_t *size, const pgo_merge_options *options,
                          pgo_failure *err)
{
    /* With room from the start, an empty result is not NULL. */
    pgo_buffer memory = {.err = err};
    if (!pgo_ok(err) || !pgo_put_space(&memory, 0) || !merge(merger, "", &memory, options, err)) {
        pgo_buffer_free(&memory);
        *size = 0;
        return NULL;
    }
    *size = memory.size;
    return memory.data;
}

void *pgo_merger_write_memory(const pgo_merger *merger, size_t *size,
                              const pgo_merge_options *options, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    void *result = write_memory(merger, size, options, &err);
    pgo_api_leave(&err, error);
    return result;
}
