#include "merge/sample/engine.h"

#include "profile/loss.h"

/* GCC's format has no totals: each is read back as the sum of the lines below it. */
static bool check_totals_fit(const pgo_input *inputs, size_t count, pgo_failure *err)
{
    const char *gcov = pgo_sample_format_name(PGO_SAMPLE_GCOV);
    for (size_t i = 0; i < count; i++)
        if (inputs[i].status == PGO_INPUT_MERGED && strcmp(inputs[i].format, gcov) != 0)
            return pgo_fail_in(err, inputs[i].path, PGO_INCOMPATIBLE,
                               "--gcc has no room for its totals, and --consume would lose them; "
                               "convert in a second merge, to another file");
    return true;
}

static bool read_inputs(pgo_merge_engine *engine, pgo_input *inputs, size_t count, pgo_failure *err)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    e->profile = pgo_sample_merge(inputs, count, &e->merge, err);
    if (e->profile && e->merge.lossless && e->write.format == PGO_SAMPLE_GCOV)
        return check_totals_fit(inputs, count, err);
    return e->profile != NULL;
}

static bool write_result(pgo_merge_engine *engine, pgo_buffer *out)
{
    pgo_sample_engine *e = (pgo_sample_engine *)engine;
    if ((e->check && !e->check(e->context, e->profile->traits, out->err)) ||
        !pgo_sample_finish(e->profile, &e->finishing, out->err))
        return false;
    const pgo_observer *observer = e->merge.observer;
    pgo_loss_guard guard;
    if (e->merge.lossless)
        observer = pgo_guard_against_loss(&guard, observer, out->err);
    pgo_sample_warn_of_losses(e->profile, &e->write, observer);
    return pgo_ok(out->err) && pgo_sample_write(e->profile, &e->write, out);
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
