#include "merge/instr/engine.h"

#include "instr/indexed/writer.h"
#include "instr/text/text.h"
#include "profile/loss.h"

static bool read_inputs(pgo_merge_engine *engine, pgo_input *inputs, size_t count, pgo_failure *err)
{
    pgo_instr_engine *e = (pgo_instr_engine *)engine;
    e->options.leaves_unsorted = !e->options.as_text && !e->supplement.path;
    if (e->options.lossless)
        e->options.keep_vtable_names = e->memprof.full_schema = true;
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
    options.memprof.never_raises_version = e->options.lenient && !e->options.lossless;
    const pgo_release *oldest = pgo_release_of_indexed(profile->version);
    if (reader || oldest->number < PGO_FIRST_VERSIONED_MEMPROF)
        options.memprof.release = (reader ? reader : oldest)->number;
    pgo_write_indexed(profile, &options, out);
}

static void write_text(const pgo_instr_engine *e, const pgo_instr_profile *profile, pgo_buffer *out)
{
    const pgo_observer *observer = e->options.observer;
    if (profile->memprof)
        pgo_warn_of_loss(observer, "the text format has no room for MemProf data, which is left "
                                   "out; 'show --memory' prints it as YAML");
    if (profile->flags & PGO_FLAG_ENTRY_ONLY)
        pgo_warn_of_loss(observer, "the text format cannot say that only function entries were "
                                   "covered; write an indexed profile for the compiler");
    static const char misread[] =
        "the text format cannot hold the name '%.*s', which would be read "
        "as something else; write an indexed profile";
    const pgo_name *name = pgo_name_unfit_for_text(profile);
    if (name && e->options.lenient)
        pgo_warn_of_loss(observer, misread, PGO_STR_ARG(pgo_name_str(name)));
    else if (name)
        pgo_failure_set(out->err, PGO_UNSUPPORTED, misread, PGO_STR_ARG(pgo_name_str(name)));
    if (pgo_ok(out->err))
        pgo_write_text(profile, e->options.threads, out);
}

static bool write_profile(const pgo_instr_engine *e, pgo_buffer *out)
{
    pgo_instr_profile *profile = pgo_instr_merge_finish(e->merge, out->err);
    if (!profile || (e->supplement.path && !pgo_supplement(profile, &e->supplement, out->err))) {
        pgo_instr_profile_free(profile);
        return false;
    }
    if (e->options.as_text)
        write_text(e, profile, out);
    else
        write_indexed(e, profile, out);
    pgo_instr_profile_free(profile);
    return pgo_ok(out->err);
}

static bool write_result(pgo_merge_engine *engine, pgo_buffer *out)
{
    pgo_instr_engine *e = (pgo_instr_engine *)engine;
    const pgo_observer *observer = e->options.observer;
    pgo_loss_guard guard;
    if (e->options.lossless)
        e->options.observer = pgo_guard_against_loss(&guard, observer, out->err);
    bool ok = write_profile(e, out);
    e->options.observer = observer;
    return ok;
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
