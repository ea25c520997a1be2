#include "merge/sample_engine.h"

static bool read_inputs(pgo_merge_engine *engine, pgo_input *inputs, size_t count, pgo_error *err)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    e->profile = pgo_sample_merge(inputs, count, &e->merge, err);
    return e->profile != NULL;
}

static void warn_of_losses(const pgo_sample_engine *e)
{
    bool is_extended = e->write.format == PGO_SAMPLE_EXTENDED;
    if (e->profile->symbols.count && !is_extended)
        pgo_warn(e->merge.observer, "Profile Symbol list is not empty but the output format is not "
                                    "ExtBinary format. The list will be lost in the output. ");
    if (e->profile->traits.has_vtables && e->write.format != PGO_SAMPLE_TEXT &&
        !(is_extended && e->write.vtables))
        pgo_warn(e->merge.observer, "the vtable counts are left out; --text and "
                                    "--extbinary-write-vtable-type-prof keep them");
}

static bool write_result(pgo_merge_engine *engine, pgo_buffer *out)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    if ((e->check && !e->check(e->context, e->profile->traits, out->err)) ||
        !pgo_sample_finish(e->profile, &e->finishing, out->err))
        return false;
    warn_of_losses(e);
    return pgo_sample_write(e->profile, &e->write, out);
}

static void reset(pgo_merge_engine *engine)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    pgo_sample_free(e->profile);
    e->profile = NULL;
}

pgo_sample_engine pgo_sample_engine_default(void)
{
    return (pgo_sample_engine){.engine = {read_inputs, write_result, reset}};
}
