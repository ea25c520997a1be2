/* The answer of `check`, for a person and as JSON. */
#include "analysis/check/check.h"

#include "analysis/wording.h"
#include "profile/static_names.h"

static const char *const standings[PGO_STANDINGS] = {"matched", "changed", "moved", "gone"};

static const struct {
    const char *code, *text;
} causes[] = {
    [PGO_CAUSE_CONTROL_FLOW] = {"control-flow", "its control flow differs"},
    [PGO_CAUSE_VERSION] = {"version", "its compiler needs another indexed version (merge --for)"},
    [PGO_CAUSE_LINES_SHIFTED] = {"lines-shifted"},
    [PGO_CAUSE_LINES_MISSING] = {"lines-missing", "most of its lines have no code now"},
    [PGO_CAUSE_PATH] = {"path", "compiled under another path"},
    [PGO_CAUSE_LINKAGE] = {"linkage", "static, or uniquely named, in only one of the builds"},
    [PGO_CAUSE_RENAMED] = {"renamed", "seems to be renamed to "},
    [PGO_CAUSE_ABSENT] = {"absent", "deleted, or in another binary"},
};

static double share_of(const pgo_check *check, double counts)
{
    return pgo_subject_share(check->subject, counts);
}

static void put_soundness(pgo_buffer *out, const pgo_check *check)
{
    const pgo_subject *s = check->subject;
    pgo_put_printable(out, pgo_str_of(s->label));
    pgo_putf(out, " is %s (%s: %s in %s of %s).\n",
             pgo_check_is_sound(check) ? "sound" : "not sound", pgo_subject_kind(s),
             pgo_amount(s->total, s->sample ? "sample" : "count").text,
             pgo_amount((double)s->ran, "").text,
             pgo_amount((double)s->view.functions.count, "function").text);
    for (size_t i = 0; i < check->findings.count; i++)
        pgo_putf(out, "  %s: %s\n", check->findings.items[i].is_problem ? "problem" : "warning",
                 check->findings.items[i].message);
}

static void put_cause(pgo_buffer *out, const pgo_mismatch *m)
{
    pgo_str path = m->now.size ? pgo_split_static_name(m->now).path : m->now;
    if (m->cause == PGO_CAUSE_LINES_SHIFTED) {
        pgo_putf(out, "from line +%" PRIu32 " on, its code is %s further %s", m->line,
                 pgo_amount(abs(m->shift), "line").text, m->shift > 0 ? "down" : "up");
    } else if (m->cause == PGO_CAUSE_PATH && path.size) {
        pgo_put(out, "now compiled as ");
        pgo_put_printable(out, path);
    } else {
        pgo_put(out, causes[m->cause].text);
    }
    if (m->cause == PGO_CAUSE_RENAMED)
        pgo_put_brief_name(out, m->now);
}

static void put_mismatches(pgo_buffer *out, const pgo_check *check, size_t top)
{
    for (size_t standing = PGO_CHANGED, first = 0; standing < PGO_STANDINGS;
         first += check->functions[standing++]) {
        size_t count = check->functions[standing];
        if (count)
            pgo_putf(out, "\n%s %s, in %s:\n",
                     pgo_percent(share_of(check, check->counts[standing])).text,
                     standings[standing], pgo_amount((double)count, "function").text);
        for (size_t i = 0; i < count && i < top; i++) {
            const pgo_mismatch *m = &check->mismatches.items[first + i];
            pgo_putf(out, "  %6s  ", pgo_percent(share_of(check, m->counts)).text);
            pgo_put_brief_name(out, m->function->name);
            pgo_put(out, ": ");
            put_cause(out, m);
            pgo_put_char(out, '\n');
        }
        pgo_put_rest(out, count, top);
    }
}

static void put_rule(pgo_buffer *out, pgo_remap_rule rule)
{
    out->size = 0;
    pgo_put_str(out, rule.from);
    pgo_put_char(out, '=');
    pgo_put_str(out, rule.to);
}

static void put_words(pgo_buffer *out, const char *before, pgo_string_list words)
{
    for (size_t i = 0; i < words.count; i++) {
        pgo_put(out, before);
        pgo_put_shell_word(out, pgo_str_of(words.items[i]));
    }
}

static void put_cure(pgo_buffer *out, const pgo_check *check)
{
    const pgo_subject *s = check->subject;
    pgo_putf(out,
             "\nA static function is known by its source path as it was typed, and that has "
             "changed.\nCompile with the old path, or raise the match to %s with:\n  pgokit merge",
             pgo_percent(share_of(check, check->counts[PGO_MATCHED] + check->cured_counts)).text);
    pgo_buffer word = {.err = out->err};
    for (size_t i = 0; i < check->cure.count; i++) {
        put_rule(&word, check->cure.items[i]);
        pgo_put(out, check->cure.count > 2 ? " \\\n    --remap-path " : " --remap-path ");
        pgo_put_shell_word(out, pgo_buffer_text(&word));
    }
    pgo_buffer_free(&word);
    pgo_put(out, s->sample ? " -o cured.prof" : " -o cured.profdata");
    put_words(out, " ", s->from.paths);
    put_words(out, " --weighted-input ", s->from.weighted_paths);
    put_words(out, " -f ", (pgo_string_list){&s->from.list, s->from.list != NULL});
    pgo_put_char(out, '\n');
}

/* Whether there are counts that `carry` could bring back, and that no --remap-path would. */
static bool can_carry(const pgo_check *check)
{
    const pgo_subject *s = check->subject;
    bool is_ir = s->instr && strcmp(pgo_subject_kind(s), "ir") == 0;
    for (size_t i = 0; i < check->mismatches.count; i++) {
        const pgo_mismatch *m = &check->mismatches.items[i];
        if (m->cause == PGO_CAUSE_LINES_SHIFTED || m->cause == PGO_CAUSE_LINES_MISSING)
            return s->sample && !s->sample->traits.has_contexts;
        if (is_ir && (m->cause == PGO_CAUSE_CONTROL_FLOW || m->cause == PGO_CAUSE_LINKAGE ||
                      m->cause == PGO_CAUSE_RENAMED))
            return true;
    }
    return false;
}

void pgo_put_check(pgo_buffer *out, const pgo_check *check, size_t top)
{
    put_soundness(out, check);
    if (!check->build)
        return;
    pgo_putf(out, "%s of its counts match ",
             pgo_percent(share_of(check, check->counts[PGO_MATCHED])).text);
    for (size_t i = 0; i < check->build->paths.count; i++) {
        pgo_put(out, i ? ", " : "");
        pgo_put_printable(out, pgo_str_of(check->build->paths.items[i]));
    }
    pgo_put(out, ".\n");
    put_mismatches(out, check, top);
    if (check->functions[PGO_CHANGED] > pgo_max(10, check->subject->ran / 4))
        pgo_put(out, "\nSo many changed that the compiler's version or flags may differ too.\n");
    if (check->cure.count)
        put_cure(out, check);
    if (can_carry(check) && check->subject->sample)
        pgo_put(out, "\nTo move the samples with their lines, give 'pgokit carry' the binary that "
                     "was\nrecorded and the diff since then.\n");
    else if (can_carry(check))
        pgo_put(out, "\nTo mend the profile without training again, compile the old and the new "
                     "code\nthrough 'pgokit map', and then run 'pgokit carry'.\n");
}

static void put_findings_json(pgo_json *json, const pgo_check *check)
{
    pgo_json_bool(json, "sound", pgo_check_is_sound(check));
    pgo_json_open(json, "findings", '[');
    for (size_t i = 0; i < check->findings.count; i++) {
        const pgo_finding *finding = &check->findings.items[i];
        pgo_json_open(json, NULL, '{');
        pgo_json_string(json, "code", finding->code);
        pgo_json_string(json, "severity", finding->is_problem ? "problem" : "warning");
        pgo_json_string(json, "message", finding->message);
        if (finding->culprit.size)
            pgo_json_str(json, "culprit", finding->culprit);
        pgo_json_close(json, '}');
    }
    pgo_json_close(json, ']');
}

static void put_mismatch_json(pgo_json *json, const pgo_check *check, const pgo_mismatch *m)
{
    pgo_json_open(json, NULL, '{');
    pgo_json_function(json, m->function->name);
    pgo_json_double(json, "share", share_of(check, m->counts));
    pgo_json_string(json, "cause", causes[m->cause].code);
    if (m->now.size)
        pgo_json_str(json, "now", m->now);
    if (m->cause == PGO_CAUSE_LINES_SHIFTED) {
        pgo_json_u64(json, "line", m->line);
        pgo_json_double(json, "shift", m->shift);
    }
    pgo_json_close(json, '}');
}

static void put_match_json(pgo_json *json, const pgo_check *check, size_t top)
{
    static const char *const shares[PGO_STANDINGS] = {"matched_share", "changed_share",
                                                      "moved_share", "gone_share"};
    for (size_t standing = 0; standing < PGO_STANDINGS; standing++)
        pgo_json_double(json, shares[standing], share_of(check, check->counts[standing]));
    for (size_t standing = PGO_CHANGED, first = 0; standing < PGO_STANDINGS;
         first += check->functions[standing++]) {
        pgo_json_open(json, standings[standing], '[');
        for (size_t i = 0; i < check->functions[standing] && i < top; i++)
            put_mismatch_json(json, check, &check->mismatches.items[first + i]);
        pgo_json_close(json, ']');
    }
    pgo_buffer word = {.err = json->out->err};
    pgo_json_open(json, "remap_paths", '[');
    for (size_t i = 0; i < check->cure.count; i++) {
        put_rule(&word, check->cure.items[i]);
        pgo_json_str(json, NULL, pgo_buffer_text(&word));
    }
    pgo_json_close(json, ']');
    pgo_buffer_free(&word);
    pgo_json_double(json, "cured_share",
                    share_of(check, check->counts[PGO_MATCHED] + check->cured_counts));
    pgo_json_bool(json, "can_carry", can_carry(check));
}

void pgo_put_check_json(pgo_buffer *out, const pgo_check *check, size_t top)
{
    const pgo_subject *s = check->subject;
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "check");
    pgo_json_string(&json, "kind", pgo_subject_kind(s));
    pgo_json_u64(&json, "functions", s->view.functions.count);
    pgo_json_u64(&json, "functions_run", s->ran);
    pgo_json_count(&json, "total", s->total);
    put_findings_json(&json, check);
    if (check->build)
        put_match_json(&json, check, top);
    pgo_json_close(&json, '}');
}
