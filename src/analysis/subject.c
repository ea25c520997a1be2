#include "analysis/subject.h"

#include "analysis/fold.h"
#include "base/workers.h"

static bool has_only_cs_records(const pgo_instr_profile *profile)
{
    if (!(profile->flags & PGO_FLAG_CS))
        return false;
    for (size_t i = 0; i < profile->functions.count; i++)
        for (const pgo_record *r = profile->functions.items[i].records; r; r = r->next)
            if (!pgo_is_cs_hash(r->hash))
                return false;
    return true;
}

static bool view_instr(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    s->is_context_sensitive = options->context_sensitive || has_only_cs_records(s->instr);
    return pgo_view_instr(&s->view, s->instr, s->is_context_sensitive, options->load.threads, err);
}

typedef struct viewing {
    pgo_subject *subject;
    pgo_sample_summary summary;
} viewing;

/* The two tasks take about equally long, and only read the profile. */
static bool view_or_summarize(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    viewing *v = context;
    const pgo_sample_profile *profile = v->subject->sample;
    return task ? pgo_sample_summarize(profile, PGO_SAMPLE_GROUP_CONTEXTS, &v->summary, err)
                : pgo_view_sample(&v->subject->view, profile, NULL, err);
}

static bool view_samples(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    if (!options->keeps_frames) {
        pgo_sample_profile *whole = s->sample;
        s->sample = pgo_fold_copies(whole, err);
        if (s->sample)
            pgo_provenance_merge(&s->sample->provenance, &whole->provenance, err);
        pgo_sample_free(whole);
    }
    viewing v = {s};
    if (pgo_parallel(options->load.threads, 2, view_or_summarize, &v, err))
        s->view.hot =
            pgo_cutoff_threshold(v.summary.entries.items, v.summary.entries.count, PGO_HOT_CUTOFF);
    free(v.summary.entries.items);
    return pgo_ok(err);
}

bool pgo_subject_load(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    pgo_merge_result sum;
    pgo_load_model(&s->from, &options->load, &sum, err);
    s->label = pgo_label_of(&s->from);
    s->inputs = sum.inputs;
    s->instr = sum.instr;
    s->sample = sum.sample;
    if (!pgo_ok(err))
        return false;
    if (options->context_sensitive && !(s->instr && s->instr->flags & PGO_FLAG_CS))
        return pgo_fail_in(err, s->label, PGO_INVALID,
                           "--cs needs a profile from a build with -fcs-profile-generate");
    if (!(s->sample ? view_samples(s, options, err) : view_instr(s, options, err)))
        return false;
    for (; s->ran < s->view.functions.count && s->view.functions.items[s->ran].total; s->ran++)
        s->total += (double)s->view.functions.items[s->ran].total;
    return true;
}

typedef struct loading {
    pgo_subject *subjects;
    const pgo_subject_options *options;
} loading;

static bool load_one(void *context, unsigned worker, size_t which, pgo_failure *err)
{
    (void)worker;
    const loading *work = context;
    return pgo_subject_load(&work->subjects[which], work->options, err);
}

bool pgo_subjects_load(pgo_subject *subjects, size_t count, const pgo_subject_options *options,
                       pgo_failure *err)
{
    return pgo_parallel(options->load.threads, count, load_one, &(loading){subjects, options}, err);
}

void pgo_subject_free(pgo_subject *subject)
{
    pgo_view_free(&subject->view);
    pgo_instr_profile_free(subject->instr);
    pgo_sample_free(subject->sample);
    pgo_inputs_free(&subject->inputs);
}

const char *pgo_subject_kind(const pgo_subject *subject)
{
    if (subject->sample)
        return subject->sample->traits.has_probes ? "sample-probes" : "sample";
    if (subject->instr->functions.count == 0)
        return "empty";
    return pgo_instr_kind_name(subject->instr->flags &
                               ~(subject->is_context_sensitive ? 0 : PGO_FLAG_CS));
}

bool pgo_subjects_are_comparable(const pgo_subject *before, const pgo_subject *after,
                                 pgo_failure *err)
{
    if (!before->sample != !after->sample)
        return true;
    const char *old_kind = pgo_subject_kind(before), *new_kind = pgo_subject_kind(after);
    if (strcmp(old_kind, new_kind) != 0)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "cannot compare %s (%s) with %s (%s), whose counters mean other things",
                        before->label, old_kind, after->label, new_kind);
    if (before->instr && (before->instr->flags ^ after->instr->flags) &
                             (PGO_FLAG_ENTRY_FIRST | PGO_FLAG_LOOP_ENTRIES))
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        "cannot compare %s with %s: only one counts the entries of functions or "
                        "loops, so their counters are on other edges",
                        before->label, after->label);
    return true;
}

uint64_t pgo_subject_md5(const pgo_subject *subject, const pgo_view_function *function)
{
    if (subject->sample)
        return pgo_sample_name_md5(function->context->node.name);
    /* The view borrows the text of a pgo_name, which knows its MD5. */
    return ((const pgo_name *)(const void *)(function->name.data - offsetof(pgo_name, text)))->md5;
}
