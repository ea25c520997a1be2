/* The engine of instrumented profiles: sum them, and give the model, text or an indexed profile. */
#include "instr/indexed/writer.h"
#include "instr/text/text.h"
#include "merge/instr/sum.h"
#include "profile/loss.h"

static bool read_inputs(pgo_merge_job *job, pgo_failure *err)
{
    pgo_instr_merge_options *options = &job->request.instr;
    if (pgo_merge_writes_version(&job->request))
        options->leaves_unsorted = !options->supplement.path; /* the writer has its own order */
    if (job->request.consume) {
        options->keep_vtable_names = true;
        options->memprof.full_schema = true;
    }
    job->sum = pgo_instr_merge_read(job, err);
    if (job->correlator)
        pgo_correlator_warn(job->correlator, job->request.observer);
    return job->sum != NULL;
}

static pgo_instr_profile *finish(pgo_merge_job *job, pgo_failure *err)
{
    const pgo_supplement_options *supplement = &job->request.instr.supplement;
    pgo_instr_profile *profile = pgo_instr_merge_finish(job->sum, err);
    if (profile && supplement->path && !pgo_supplement(profile, supplement, err)) {
        pgo_instr_profile_free(profile);
        return NULL;
    }
    return profile;
}

static void write_indexed(const pgo_merge_request *request, pgo_instr_profile *profile,
                          pgo_buffer *out)
{
    const pgo_release *reader = request->instr.reader;
    pgo_instr_fit_version(profile, reader, request->observer);
    pgo_indexed_options options = {request->threads, request->instr.memprof, request->observer};
    options.memprof.threads = request->threads;
    options.memprof.never_raises_version = request->as_llvm && !request->consume;
    const pgo_release *oldest = pgo_release_of_indexed(profile->version);
    if (reader)
        options.memprof.release = reader->number;
    else if (oldest->number < PGO_FIRST_VERSIONED_MEMPROF)
        options.memprof.release = oldest->number;
    pgo_write_indexed(profile, &options, out);
}

static void write_text(const pgo_merge_request *request, const pgo_instr_profile *profile,
                       pgo_buffer *out)
{
    const pgo_observer *observer = request->observer;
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
    if (name && request->as_llvm)
        pgo_warn_of_loss(observer, misread, PGO_STR_ARG(pgo_name_str(name)));
    else if (name)
        pgo_failure_set(out->err, PGO_UNSUPPORTED, misread, PGO_STR_ARG(pgo_name_str(name)));
    if (pgo_ok(out->err))
        pgo_write_instr_text(profile, request->threads, out);
}

static bool write_result(pgo_merge_job *job, pgo_buffer *out)
{
    pgo_instr_profile *profile = finish(job, out->err);
    if (!profile)
        return false;
    if (job->request.format == PGO_MERGE_TEXT)
        write_text(&job->request, profile, out);
    else
        write_indexed(&job->request, profile, out);
    pgo_instr_profile_free(profile);
    return pgo_ok(out->err);
}

static bool give_model(pgo_merge_job *job, pgo_failure *err)
{
    if (job->request.hooks.takes_counts)
        return true;
    job->result->instr = finish(job, err);
    return job->result->instr != NULL;
}

static void reset(pgo_merge_job *job)
{
    pgo_instr_merge_free(job->sum);
    job->sum = NULL;
}

const pgo_merge_engine pgo_instr_engine = {read_inputs, write_result, give_model, reset};
