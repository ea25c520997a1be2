/* What can be seen to be wrong with a profile by itself. */
#include "analysis/check/check.h"

#include "analysis/wording.h"
#include "instr/raw/format.h"
#include "merge/classify.h"
#include "merge/report.h"

enum {
    MIN_SAMPLES = 1000,
    MIN_HOT_SAMPLES = 5, /* below this, chance decides which lines reach the hot threshold */
    MIN_TOP_COUNT = 100,
    MANY = 5,       /* functions; among fewer, one is bound to lead by far */
    RUN_FACTOR = 20 /* times the average of the other runs */
};

/* Takes over the text in `message`. */
static void add(pgo_check *check, pgo_finding finding, pgo_buffer *message)
{
    finding.message = pgo_format(message->err, "%s", pgo_buffer_text(message).data);
    if (finding.message && !PGO_PUSH(&check->findings, message->err, finding))
        free(finding.message);
    message->size = 0;
}

static bool was_set_aside(const pgo_input *input)
{
    return input->ignored_as == PGO_IGNORED_DAMAGED;
}

static bool is_damaged(const pgo_input *input)
{
    return input->status == PGO_INPUT_INVALID || was_set_aside(input);
}

static bool is_partial(const pgo_input *input)
{
    return input->status == PGO_INPUT_PARTIAL;
}

static bool is_empty(const pgo_input *input)
{
    return pgo_input_is_lost_run(input) && !was_set_aside(input);
}

static void find_inputs(pgo_check *check, bool (*is_meant)(const pgo_input *), pgo_finding finding,
                        pgo_buffer *text)
{
    const pgo_inputs *inputs = &check->subject->inputs;
    const pgo_input *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (!is_meant(input))
            continue;
        if (!first)
            first = input;
        count++;
    }
    if (!first)
        return;
    finding.culprit = pgo_str_of(first->path);
    pgo_put_printable(text, finding.culprit);
    pgo_put(text, ": ");
    pgo_put_printable(text, pgo_str_of(pgo_input_reason(first).message));
    if (count > 1)
        pgo_putf(text, " (likewise %s)", pgo_amount((double)count - 1, "other input").text);
    add(check, finding, text);
}

static void find_emptiness(pgo_check *check, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    if (s->ran)
        return;
    pgo_put(text, s->view.functions.count ? "every count is zero" : "it has no functions");
    pgo_put(text, s->sample ? "; was the recording of this very binary?"
                            : "; did the program run, and exit normally?");
    add(check, (pgo_finding){"empty", true}, text);
}

static void find_huge_counts(pgo_check *check, bool saturated, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    const pgo_view_function *first = NULL, *f = s->view.functions.items;
    size_t count = 0;
    for (size_t i = 0; i < s->ran && f[i].total > PGO_MAX_RAW_COUNT; i++) {
        bool is_saturated = f[i].max >= PGO_MAX_COUNT;
        if (f[i].max <= PGO_MAX_RAW_COUNT || is_saturated != saturated)
            continue;
        if (!first)
            first = &f[i];
        count++;
    }
    if (!first)
        return;
    pgo_put_brief_name(text, first->name);
    if (count > 1)
        pgo_putf(text, ", like %s,", pgo_amount((double)count - 1, "other function").text);
    if (saturated)
        pgo_put(text, " has a saturated count; merge again with smaller weights");
    else
        pgo_putf(text,
                 " has a count of %.3g, which no program reaches; memory was overwritten, or "
                 "weights were too large",
                 (double)first->max);
    add(check, (pgo_finding){saturated ? "saturated" : "wild", true, .culprit = first->name}, text);
}

static void find_dominant_function(pgo_check *check, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    const pgo_view_function *first = s->view.functions.items;
    if (s->ran < 2 || first->max > PGO_MAX_RAW_COUNT)
        return;
    double share = pgo_subject_share(s, (double)first->total);
    if (share <= (s->ran < MANY ? 0.9999 : 0.9))
        return;
    pgo_put_brief_name(text, first->name);
    pgo_putf(text,
             " has %s of all counts, so little else will look hot; is it a wait loop or a "
             "benchmark?",
             pgo_percent(share).text);
    add(check, (pgo_finding){"dominant-function", .culprit = first->name}, text);
}

static void find_dominant_run(pgo_check *check, pgo_buffer *text)
{
    const pgo_inputs *inputs = &check->subject->inputs;
    const pgo_input *largest = NULL;
    double total = 0, runs = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        const pgo_input *input = &inputs->list.items[i];
        if (!pgo_input_was_merged(input) || input->total == 0)
            continue;
        total += (double)input->total;
        runs++;
        if (!largest || input->total > largest->total)
            largest = input;
    }
    if (!largest || runs < 2)
        return;
    double own = (double)largest->total, rest = total - own;
    if (own <= rest || own < RUN_FACTOR * rest / (runs - 1))
        return;
    pgo_put_printable(text, pgo_str_of(largest->path));
    pgo_putf(text, " has %s of the counts of %s; leave it out, or give the others weights",
             pgo_percent(own / total).text, pgo_amount(runs, "run").text);
    add(check, (pgo_finding){"dominant-run", .culprit = pgo_str_of(largest->path)}, text);
}

/* Counts may be scaled or inferred, so only the provenance tells how many samples there were. */
static bool find_thin_recording(pgo_check *check, pgo_buffer *text)
{
    enum { WORTH_OF_BRANCHES = 4 }; /* such a sample sees many blocks, and an address one */
    const pgo_provenance *provenance = &check->subject->sample->provenance;
    bool has_branches = pgo_provenance_has_source(provenance, "branches") ||
                        pgo_provenance_has_source(provenance, "software");
    uint64_t samples = pgo_provenance_samples(provenance);
    uint64_t least = MIN_SAMPLES / (has_branches ? WORTH_OF_BRANCHES : 1);
    if (!pgo_provenance_is_complete(provenance) || samples >= least)
        return false;
    pgo_putf(text, "too few samples: it was made from %s, and needs at least %s; record for longer",
             pgo_amount((double)samples, "").text, pgo_amount((double)least, "").text);
    add(check, (pgo_finding){"too-few-samples", true}, text);
    return true;
}

static void find_too_few_samples(pgo_check *check, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    if (find_thin_recording(check, text))
        return;
    if (s->total < MIN_SAMPLES || s->view.hot < MIN_HOT_SAMPLES) {
        pgo_putf(text, "too few samples: %s in all, and %s will make a line hot; record for longer",
                 pgo_amount(s->total, "").text, pgo_amount((double)s->view.hot, "").text);
        add(check, (pgo_finding){"too-few-samples", s->total < MIN_SAMPLES}, text);
    }
}

static void find_too_few_counts(pgo_check *check, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    if (s->instr->flags & PGO_FLAG_BYTE_COVERAGE)
        return;
    uint64_t largest = 0;
    for (size_t i = 0; i < s->ran && largest < MIN_TOP_COUNT; i++)
        largest = pgo_max(largest, s->view.functions.items[i].max);
    if (largest < MIN_TOP_COUNT) {
        pgo_putf(text, "nothing ran more than %s, which does for coverage but not for optimizing",
                 pgo_amount((double)largest, "time").text);
        add(check, (pgo_finding){"too-few-counts"}, text);
    }
}

static void find_thinness(pgo_check *check, pgo_buffer *text)
{
    if (!check->subject->ran)
        return;
    if (check->subject->sample)
        find_too_few_samples(check, text);
    else
        find_too_few_counts(check, text);
}

static bool is_nameless(const pgo_subject *s, pgo_str name)
{
    return name.size == 0 || (s->sample && pgo_str_to_u64(name, 10, &(uint64_t){0}));
}

static void find_nameless_targets(pgo_check *check, pgo_buffer *text)
{
    const pgo_subject *s = check->subject;
    const pgo_view_function *worst = NULL;
    double calls = 0, nameless = 0, largest = 0;
    pgo_view_body body = {0};
    for (size_t i = 0; i < s->ran; i++) {
        const pgo_view_function *f = &s->view.functions.items[i];
        if (s->instr && !f->record->shape.sites[PGO_CALL_TARGETS])
            continue;
        double own = 0;
        pgo_view_load(&s->view, f, &body, text->err);
        for (size_t c = 0; c < body.calls.count; c++) {
            calls += (double)body.calls.items[c].count;
            if (is_nameless(s, body.calls.items[c].name))
                own += (double)body.calls.items[c].count;
        }
        nameless += own;
        if (own > largest) {
            worst = f;
            largest = own;
        }
    }
    pgo_view_body_free(&body);
    if (!worst || nameless < calls / 100)
        return;
    pgo_putf(text, "%s of %s go to targets without names, most of them from ",
             pgo_percent(nameless / calls).text, s->sample ? "calls" : "indirect calls");
    pgo_put_brief_name(text, worst->name);
    pgo_put(text, s->sample ? "; the profile has only their MD5s, which is enough for a compiler"
                            : "; such targets are not instrumented, or were renamed or left out");
    add(check, (pgo_finding){"nameless-targets", .culprit = worst->name}, text);
}

bool pgo_check_soundness(pgo_check *check, pgo_failure *err)
{
    pgo_buffer text = {.err = err};
    find_emptiness(check, &text);
    find_inputs(check, is_damaged, (pgo_finding){"damaged-input", true}, &text);
    find_inputs(check, is_partial, (pgo_finding){"wild", true}, &text);
    find_huge_counts(check, true, &text);
    find_huge_counts(check, false, &text);
    find_thinness(check, &text);
    find_inputs(check, is_empty, (pgo_finding){"empty-input"}, &text);
    find_dominant_run(check, &text);
    find_dominant_function(check, &text);
    find_nameless_targets(check, &text);
    pgo_buffer_free(&text);
    return pgo_ok(err);
}

bool pgo_check_is_sound(const pgo_check *check)
{
    return check->findings.count == 0 || !check->findings.items[0].is_problem;
}

void pgo_check_free(pgo_check *check)
{
    for (size_t i = 0; i < check->findings.count; i++)
        free(check->findings.items[i].message);
    free(check->findings.items);
    free(check->mismatches.items);
    free(check->cure.items);
}
