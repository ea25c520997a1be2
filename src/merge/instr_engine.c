#include "merge/instr_engine.h"

#include "instr/indexed/writer.h"
#include "instr/text/text.h"

static bool read_inputs(pgo_merge_engine *engine, pgo_input *inputs, size_t count, pgo_error *err)
{
    pgo_instr_engine *e = (pgo_instr_engine *)engine;
    e->options.leaves_unsorted = !e->options.as_text && !e->supplement.path;
    e->merge = pgo_instr_merge_read(inputs, count, &e->options, err);
    if (e->options.correlator)
        pgo_correlator_warn(e->options.correlator, e->options.observer);
    return e->merge != NULL;
}

static void write_indexed(const pgo_instr_engine *e, pgo_instr_profile *profile, pgo_buffer *out)
{
    const pgo_release *reader = e->options.reader;
    pgo_instr_fit_version(profile, reader, e->options.observer);
    pgo_indexed_options options = {e->options.threads, e->memprof, e->options.observer};
    const pgo_release *oldest = pgo_release_of_indexed(profile->version);
    if (reader || oldest->number < PGO_FIRST_VERSIONED_MEMPROF)
        options.memprof.release = (reader ? reader : oldest)->number;
    pgo_write_indexed(profile, &options, out);
}

static bool write_result(pgo_merge_engine *engine, pgo_buffer *out)
{
    pgo_instr_engine *e = (pgo_instr_engine *)engine;
    pgo_instr_profile *profile = pgo_instr_merge_finish(e->merge, out->err);
    if (!profile || (e->supplement.path && !pgo_supplement(profile, &e->supplement, out->err))) {
        pgo_instr_profile_free(profile);
        return false;
    }
    if (e->options.as_text && profile->memprof)
        pgo_warn(e->options.observer, "the text format has no room for MemProf data, which is left "
                                      "out; 'show --memory' prints it as YAML");
    if (e->options.as_text)
        pgo_write_text(profile, e->options.threads, out);
    else
        write_indexed(e, profile, out);
    pgo_instr_profile_free(profile);
    return pgo_ok(out->err);
}

static void reset(pgo_merge_engine *engine)
{
    pgo_instr_engine *e = (pgo_instr_engine *)engine;
    pgo_instr_merge_free(e->merge);
    e->merge = NULL;
}

pgo_instr_engine pgo_instr_engine_default(void)
{
    return (pgo_instr_engine){.engine = {read_inputs, write_result, reset},
                              .options = {.max_traces = PGO_DEFAULT_MAX_TRACES,
                                          .max_trace_length = PGO_DEFAULT_MAX_TRACE_LENGTH},
                              .memprof.thresholds = PGO_MEMPROF_DEFAULT_THRESHOLDS};
}
