#include "merge/sample_engine.h"

static bool read_inputs(pgo_merge_engine *engine, pgo_input *inputs, size_t count, pgo_error *err)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    e->profile = pgo_sample_merge(inputs, count, &e->merge, err);
    return e->profile != NULL;
}

static bool write_result(pgo_merge_engine *engine, pgo_buffer *out)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    if ((e->check && !e->check(e->context, e->profile->traits, out->err)) ||
        !pgo_sample_finish(e->profile, &e->finishing, out->err))
        return false;
    pgo_sample_warn_of_losses(e->profile, &e->write, e->merge.observer);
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
