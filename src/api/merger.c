/* A merger only notes its inputs. They are gathered at each write, when the output is known and
 * can be kept out of the directories that are scanned. */
#include "pgokit/merge.h"

#include "api/failure.h"
#include "api/options.h"
#include "merge/classify.h"
#include "merge/instr/engine.h"
#include "merge/sample/engine.h"

typedef struct request {
    const char *name;
    uint64_t weight;
    pgo_str bytes; /* its data is NULL if `name` is a path */
} request;

struct pgo_merger {
    PGO_VEC(request) requests;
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
    free(merger->requests.items);
    pgo_arena_free(&merger->arena);
    free(merger);
}

static bool add_request(pgo_merger *merger, request r, pgo_failure *err)
{
    if (!pgo_ok(err))
        return false;
    if (r.weight == 0)
        return pgo_fail(err, PGO_INVALID, "%s: input weight must be a positive integer", r.name);
    r.name = pgo_arena_copy(&merger->arena, pgo_str_of(r.name), err).data;
    return r.name && PGO_PUSH(&merger->requests, err, r);
}

bool pgo_merger_add(pgo_merger *merger, const char *path, uint64_t weight, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = add_request(merger, (request){path, weight}, &err);
    pgo_api_leave(&err, error);
    return result;
}

bool pgo_merger_add_memory(pgo_merger *merger, const char *name, const void *data, size_t size,
                           uint64_t weight, pgo_error *error)
{
    pgo_failure err;
    pgo_api_enter(&err, error);
    bool result = add_request(merger, (request){name, weight, {size ? data : "", size}}, &err);
    pgo_api_leave(&err, error);
    return result;
}

static bool gather_bytes(pgo_inputs *inputs, const request *r, pgo_failure *err)
{
    pgo_input input = {.path = pgo_format(err, "%s", r->name),
                       .weight = r->weight,
                       .stream = PGO_NEW(pgo_source, 1, err),
                       .size = r->bytes.size};
    if (!input.path || !input.stream || !PGO_PUSH(&inputs->list, err, input)) {
        pgo_input_free(&input);
        return false;
    }
    pgo_source_borrow(input.stream, r->bytes.data, r->bytes.size);
    return true;
}

static bool gather(const pgo_merger *merger, pgo_inputs *inputs, pgo_failure *err)
{
    for (size_t i = 0; i < merger->requests.count; i++) {
        const request *r = &merger->requests.items[i];
        if (r->bytes.data ? !gather_bytes(inputs, r, err)
                          : !pgo_inputs_add(inputs, r->name, r->weight, err))
            return false;
    }
    return inputs->list.count || pgo_fail(err, PGO_INVALID, "no input files specified");
}

static bool refuse_if(bool is_idle, const char *option, const char *why, pgo_failure *err)
{
    return !is_idle ||
           pgo_fail(err, PGO_INVALID, "the option %s has no effect: %s; leave it out", option, why);
}

static bool merge_sampled(pgo_merge_job *job, const pgo_merge_options *o, pgo_sample_format format,
                          pgo_failure *err)
{
    static const char why[] = "it does not apply to sample profiles";
    pgo_sample_engine e = pgo_sample_engine_default();
    e.merge.threads = e.write.threads = o->threads;
    e.merge.observer = e.finishing.observer = o->observer;
    e.write.format = format;
    return refuse_if(o->sparse, "sparse", why, err) &&
           refuse_if(o->compiler, "compiler", why, err) &&
           refuse_if(o->debug_info, "debug_info", why, err) &&
           refuse_if(o->binary_file, "binary_file", why, err) &&
           pgo_merge_job_run(job, &e.engine, err);
}

static bool open_correlator(const pgo_merge_options *o, pgo_correlator **correlator,
                            pgo_failure *err)
{
    enum { MAX_WARNINGS = 5 };
    if (!o->debug_info && !o->binary_file)
        return true;
    if (!refuse_if(o->debug_info && o->binary_file, "binary_file", "debug_info is set", err))
        return false;
    pgo_correlator_options chosen = {.mode = o->debug_info ? PGO_CORRELATE_DEBUG_INFO
                                                           : PGO_CORRELATE_BINARY,
                                     .paths = o->debug_info ? &o->debug_info : &o->binary_file,
                                     .path_count = 1,
                                     .access = PGO_BINARY_COPIED,
                                     .max_warnings = MAX_WARNINGS,
                                     .threads = o->threads};
    *correlator = pgo_correlator_new(&chosen, err);
    return *correlator != NULL;
}

static bool merge_instrumented(pgo_merge_job *job, const pgo_merge_options *o, pgo_failure *err)
{
    if (o->format == PGO_FORMAT_GCC)
        return pgo_fail(err, PGO_INVALID, "PGO_FORMAT_GCC is only for sample profiles");
    pgo_instr_engine e = pgo_instr_engine_default();
    e.options.threads = o->threads;
    e.options.observer = o->observer;
    e.options.sparse = o->sparse;
    e.options.as_text = o->format == PGO_FORMAT_TEXT;
    e.options.profiled_binaries =
        (pgo_profiled_binaries){&o->profiled_binary, .count = o->profiled_binary != NULL};
    e.options.binary_access = PGO_BINARY_COPIED;
    if ((!o->compiler || (e.options.reader = pgo_release_named(o->compiler, err))) &&
        open_correlator(o, &e.options.correlator, err))
        pgo_merge_job_run(job, &e.engine, err);
    pgo_correlator_free(e.options.correlator);
    return pgo_ok(err);
}

/* Writes to `memory` if that is not NULL, and `path` is then empty. */
static bool merge(const pgo_merger *merger, const char *path, pgo_buffer *memory,
                  const pgo_merge_options *options, pgo_failure *err)
{
    pgo_merge_options o;
    pgo_sample_format format;
    if (!pgo_take_options(&o, sizeof o, PGO_SIZE_THROUGH(pgo_merge_options, report), options,
                          err) ||
        !pgo_take_format(o.format, &format, err))
        return false;
    if (o.report && strcmp(o.report, path) == 0)
        return pgo_fail(err, PGO_INVALID, "the report and the output both name '%s'", path);
    pgo_merge_job_options settings = {.output = path,
                                      .memory = memory,
                                      .report = o.report,
                                      .failure_mode = o.skips_invalid ? PGO_FAIL_IF_ALL_INVALID
                                                                      : PGO_FAIL_IF_ANY_INVALID,
                                      .threads = o.threads,
                                      .observer = o.observer};
    pgo_merge_job job;
    if (pgo_merge_job_open(&job, &settings, err) && gather(merger, &job.inputs, err) &&
        pgo_merge_job_classify(&job, err) &&
        refuse_if(o.profiled_binary && !(job.contents & 1U << PGO_CONTENT_RAW_MEMPROF),
                  "profiled_binary", "no input is a raw MemProf profile", err)) {
        if (job.contents & 1U << PGO_CONTENT_SAMPLE)
            merge_sampled(&job, &o, format, err);
        else
            merge_instrumented(&job, &o, err);
    }
    return pgo_merge_job_close(&job, err);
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
