/* The answer of `diff`, for a person and as JSON. */
#include "analysis/diff/diff.h"

#include "analysis/wording.h"

static const struct {
    const char *key, *title, *noun;
} lists[PGO_CHANGE_KINDS] = {
    [PGO_CHANGE_SHARE] = {"changed", "Share of all counts changed", "function"},
    [PGO_CHANGE_APPEARED] = {"new", "New", "function"},
    [PGO_CHANGE_VANISHED] = {"vanished", "Vanished", "function"},
    [PGO_CHANGE_BIAS] = {"flipped", "Bias flipped, against the function's largest count",
                         "function"},
    [PGO_CHANGE_TARGET] = {"retargeted", "Main call target changed", "site"},
    [PGO_CHANGE_UNTRAINED] = {"untrained", "To train", "function"},
};

/* What the number of a location counts. */
static const char *unit_of(const pgo_diff *diff, size_t kind)
{
    const pgo_sample_profile *sample = diff->sides[PGO_AFTER]->sample;
    if (diff->is_mixed)
        return "function";
    if (sample)
        return sample->traits.has_probes ? "probe" : "line";
    return kind == PGO_CHANGE_TARGET ? "site" : "counter";
}

static void put_place(pgo_buffer *out, const pgo_diff *diff, size_t kind, const pgo_change *c)
{
    const char *unit = unit_of(diff, kind);
    pgo_putf(out, ", %s %s", unit, strcmp(unit, "line") == 0 ? "+" : "");
    pgo_put_location(out, c->at);
}

static void put_row(pgo_buffer *out, const pgo_diff *diff, size_t kind, const pgo_change *c)
{
    pgo_words before = pgo_percent(c->shares[PGO_BEFORE]),
              after = pgo_percent(c->shares[PGO_AFTER]);
    if (kind == PGO_CHANGE_SHARE || kind == PGO_CHANGE_BIAS)
        pgo_putf(out, "  %6s -> %6s  ", before.text, after.text);
    else if (kind == PGO_CHANGE_TARGET)
        pgo_put(out, "  ");
    else
        pgo_putf(out, "  %6s  ", pgo_percent(c->weight).text);
    pgo_put_brief_name(out, c->name);
    if (kind == PGO_CHANGE_BIAS || kind == PGO_CHANGE_TARGET)
        put_place(out, diff, kind, c);
    if (kind == PGO_CHANGE_BIAS && c->counters > 1)
        pgo_putf(out, " and %" PRIu32 " more", c->counters - 1);
    for (int side = 0; c->targets && side < 2; side++) {
        pgo_putf(out, "\n      %s %6s  ", side ? "now" : "was", (side ? after : before).text);
        pgo_put_brief_name(out, c->targets[side]);
    }
    if (c->is_reshaped)
        pgo_put(out, ": its control flow differs");
    else if (kind == PGO_CHANGE_UNTRAINED && c->shares[PGO_BEFORE] == 0)
        pgo_put(out, ": never ran");
    else if (kind == PGO_CHANGE_UNTRAINED)
        pgo_putf(out, ": %s", pgo_amount(c->counters, unit_of(diff, kind)).text);
    pgo_put_char(out, '\n');
}

static void put_summary(pgo_buffer *out, const pgo_diff *diff)
{
    pgo_str before = pgo_str_of(diff->sides[PGO_BEFORE]->label);
    pgo_str after = pgo_str_of(diff->sides[PGO_AFTER]->label);
    pgo_put_printable(out, before);
    pgo_put(out, " and ");
    pgo_put_printable(out, after);
    /* A sum of shares can fall short of 1 by its rounding. */
    pgo_putf(out, " overlap by %s%s.\n%s of the work in ",
             pgo_percent(diff->overlap > 1 - 1e-9 ? 1 : diff->overlap).text,
             diff->is_mixed ? ", function by function" : "", pgo_percent(diff->untrained).text);
    pgo_put_printable(out, after);
    pgo_putf(out, " falls on %ss that ", unit_of(diff, PGO_CHANGE_UNTRAINED));
    pgo_put_printable(out, before);
    size_t wholly = diff->changes[PGO_CHANGE_APPEARED].count;
    size_t partly = diff->changes[PGO_CHANGE_UNTRAINED].count - wholly;
    pgo_put(out, " never reached");
    if (wholly && !diff->is_mixed)
        pgo_putf(out, ":\nin %s that it never ran", pgo_amount((double)wholly, "function").text);
    if (partly)
        pgo_putf(out, "%sin parts of %s", wholly ? ", and " : ":\n",
                 pgo_amount((double)partly, wholly ? "other" : "function").text);
    pgo_put(out, ".\n");
    if (diff->is_mixed)
        pgo_put(out, "Samples and counters weigh code differently, so even one run gives two sets "
                     "of shares.\n");
    const pgo_instr_profile *counted = diff->sides[diff->sides[0]->sample ? 1 : 0]->instr;
    if (diff->is_mixed && counted->flags & PGO_FLAG_IR)
        pgo_put(out, "IR instrumentation inlines small functions first, and counts them in their "
                     "callers.\n");
    if (diff->has_moved_paths)
        pgo_put(out, "Static functions seem to have moved to another source path; 'merge "
                     "--remap-path' lines them up.\n");
}

void pgo_put_diff(pgo_buffer *out, const pgo_diff *diff, size_t top)
{
    put_summary(out, diff);
    for (size_t kind = 0; kind < PGO_CHANGE_KINDS; kind++) {
        const pgo_changes *list = &diff->changes[kind];
        bool repeats_new = diff->is_mixed && kind == PGO_CHANGE_UNTRAINED;
        if (!list->count || repeats_new)
            continue;
        pgo_putf(out, "\n%s (%s):\n", lists[kind].title,
                 pgo_amount((double)list->count, lists[kind].noun).text);
        for (size_t i = 0; i < list->count && i < top; i++)
            put_row(out, diff, kind, &list->items[i]);
        pgo_put_rest(out, list->count, top);
    }
}

static void put_row_json(pgo_json *json, const pgo_diff *diff, size_t kind, const pgo_change *c)
{
    pgo_json_open(json, NULL, '{');
    pgo_json_function(json, c->name);
    if (kind == PGO_CHANGE_BIAS || kind == PGO_CHANGE_TARGET) {
        pgo_json_u64(json, unit_of(diff, kind), pgo_location_line(c->at));
        if (pgo_location_discriminator(c->at))
            pgo_json_u64(json, "discriminator", pgo_location_discriminator(c->at));
    }
    if (kind == PGO_CHANGE_UNTRAINED)
        pgo_json_double(json, "untrained_share", c->weight);
    if (c->counters)
        pgo_json_u64(json, "counters", c->counters);
    if (c->targets) {
        pgo_json_str(json, "old_target", c->targets[PGO_BEFORE]);
        pgo_json_str(json, "new_target", c->targets[PGO_AFTER]);
    }
    pgo_json_double(json, "old_share", c->shares[PGO_BEFORE]);
    pgo_json_double(json, "new_share", c->shares[PGO_AFTER]);
    if (c->is_reshaped)
        pgo_json_bool(json, "control_flow_differs", true);
    pgo_json_close(json, '}');
}

void pgo_put_diff_json(pgo_buffer *out, const pgo_diff *diff, size_t top)
{
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "diff");
    pgo_json_string(&json, "kind", pgo_subject_kind(diff->sides[PGO_AFTER]));
    pgo_json_string(&json, "old_kind", pgo_subject_kind(diff->sides[PGO_BEFORE]));
    pgo_json_count(&json, "old_total", diff->sides[PGO_BEFORE]->total);
    pgo_json_count(&json, "new_total", diff->sides[PGO_AFTER]->total);
    pgo_json_double(&json, "overlap", diff->overlap);
    pgo_json_double(&json, "untrained_share", diff->untrained);
    for (size_t kind = 0; kind < PGO_CHANGE_KINDS; kind++) {
        pgo_json_open(&json, lists[kind].key, '[');
        for (size_t i = 0; i < diff->changes[kind].count && i < top; i++)
            put_row_json(&json, diff, kind, &diff->changes[kind].items[i]);
        pgo_json_close(&json, ']');
    }
    pgo_json_close(&json, '}');
}
