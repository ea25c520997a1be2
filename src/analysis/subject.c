#include "analysis/subject.h"

#include "analysis/fold.h"
#include "base/workers.h"
#include "merge/classify.h"
#include "merge/instr/sum.h"
#include "merge/report.h"
#include "merge/sample/sum.h"

static bool judge_inputs(const pgo_inputs *inputs, bool tolerates_damage, pgo_failure *err)
{
    const pgo_input *damaged = NULL;
    bool has_sound = false;
    for (size_t i = inputs->list.count; i--;) {
        const pgo_input *input = &inputs->list.items[i];
        has_sound |= pgo_input_was_merged(input);
        if (input->status == PGO_INPUT_INVALID || input->status == PGO_INPUT_PARTIAL)
            damaged = input;
    }
    return !damaged || (tolerates_damage && has_sound) ||
           pgo_fail_in(err, damaged->path, PGO_MALFORMED, "%s", damaged->reason);
}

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

static bool load_instr(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    const pgo_instr_merge_options how = {
        .threads = options->threads, .observer = options->observer, .as_text = true};
    pgo_instr_merge *merge =
        pgo_instr_merge_read(s->inputs.list.items, s->inputs.list.count, &how, err);
    if (merge && judge_inputs(&s->inputs, options->tolerates_damage, err))
        s->instr = pgo_instr_merge_finish(merge, err);
    pgo_instr_merge_free(merge);
    if (!s->instr)
        return false;
    s->is_context_sensitive = options->context_sensitive || has_only_cs_records(s->instr);
    return pgo_view_instr(&s->view, s->instr, s->is_context_sensitive, options->threads, err);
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

static bool load_samples(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    const pgo_sample_merge_options how = {
        .threads = options->threads, .drop_symbols = true, .observer = options->observer};
    pgo_sample_profile *whole =
        pgo_sample_merge(s->inputs.list.items, s->inputs.list.count, &how, err);
    if (whole && judge_inputs(&s->inputs, options->tolerates_damage, err))
        s->sample = options->keeps_frames ? whole : pgo_fold_copies(whole, err);
    if (s->sample != whole)
        pgo_sample_free(whole);
    viewing v = {s};
    if (pgo_parallel(options->threads, 2, view_or_summarize, &v, err))
        s->view.hot =
            pgo_cutoff_threshold(v.summary.entries.items, v.summary.entries.count, PGO_HOT_CUTOFF);
    free(v.summary.entries.items);
    return pgo_ok(err);
}

static bool refuse_recordings(const pgo_inputs *inputs, pgo_failure *err)
{
    for (size_t i = 0; i < inputs->list.count; i++)
        if (pgo_input_is_recording(&inputs->list.items[i]))
            return pgo_fail_in(err, inputs->list.items[i].path, PGO_UNRECOGNIZED, "%s",
                               inputs->list.items[i].reason);
    return true;
}

void pgo_warn_of_lost_runs(const pgo_inputs *inputs, const pgo_observer *observer)
{
    const pgo_input *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inputs->list.count; i++)
        if (pgo_input_is_lost_run(&inputs->list.items[i]) && !count++)
            first = &inputs->list.items[i];
    if (count == 1)
        pgo_warn(observer, "%s is left out: %s", first->path, first->reason);
    else if (count)
        pgo_warn(observer, "%s is left out: %s (and %zu more, which 'merge --report' lists)",
                 first->path, first->reason, count - 1);
}

bool pgo_classify_counted(pgo_inputs *inputs, unsigned threads, bool *is_sampled, pgo_failure *err)
{
    unsigned contents;
    if (!pgo_classify_inputs(inputs->list.items, inputs->list.count, threads, NULL, &contents, err))
        return false;
    if (contents == 0 && !refuse_recordings(inputs, err))
        return false;
    *is_sampled = contents & 1U << PGO_CONTENT_SAMPLE;
    return !(contents & PGO_ONLY_MEMPROF_CONTENTS) ||
           pgo_fail(err, PGO_UNSUPPORTED,
                    "a MemProf profile has no counts to ask about; 'show --memory' prints it");
}

bool pgo_subject_load(pgo_subject *s, const pgo_subject_options *options, pgo_failure *err)
{
    s->label = s->operand_count == 1 ? s->operands[0] : "the sum of the inputs";
    for (size_t i = 0; i < s->operand_count; i++)
        if (!pgo_inputs_add(&s->inputs, s->operands[i], 1, err))
            return false;
    bool is_sampled;
    if (!pgo_classify_counted(&s->inputs, options->threads, &is_sampled, err) ||
        !(is_sampled ? load_samples : load_instr)(s, options, err))
        return false;
    if (!options->tolerates_damage)
        pgo_warn_of_lost_runs(&s->inputs, options->observer);
    if (options->context_sensitive && !(s->instr && s->instr->flags & PGO_FLAG_CS))
        return pgo_fail(err, PGO_INVALID,
                        "%s: --cs needs a profile from a build with -fcs-profile-generate",
                        s->label);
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
    return pgo_parallel(options->threads, count, load_one, &(loading){subjects, options}, err);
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
