#include "analysis/view.h"

#include "base/hash.h"
#include "base/parts.h"
#include "base/radix_sort.h"
#include "binary/demangle.h"
#include "instr/summary.h"
#include "sample/list.h"

enum { FUNCTIONS_PER_PART = 8192 };

typedef struct survey {
    const pgo_view *view;
    bool context_sensitive;
    pgo_instr_summary *summaries; /* one for each part */
} survey;

static pgo_view_function view_record(const pgo_view *view, const pgo_name *name,
                                     const pgo_record *record)
{
    pgo_view_function function = {pgo_name_str(name), record->hash, .record = record};
    function.entry = view->has_entries ? record->counters[0] : 0;
    for (uint32_t i = 0; i < record->shape.counters; i++) {
        function.total = pgo_add_saturating(function.total, record->counters[i]);
        function.max = pgo_max(function.max, record->counters[i]);
    }
    return function;
}

static void put_view_functions(void *context, size_t part, pgo_buffer *out)
{
    const survey *s = context;
    const pgo_instr_profile *profile = s->view->instr;
    size_t end = pgo_min((part + 1) * FUNCTIONS_PER_PART, profile->functions.count);
    pgo_instr_summary summary = {0};
    for (size_t i = part * FUNCTIONS_PER_PART; i < end; i++) {
        const pgo_function *function = &profile->functions.items[i];
        pgo_prefetch_function(&profile->functions.items[pgo_min(i + 8, end - 1)]);
        for (const pgo_record *r = function->records; r; r = r->next) {
            if (pgo_record_is_pseudo(r) ||
                (profile->flags & PGO_FLAG_IR && pgo_is_cs_hash(r->hash) != s->context_sensitive))
                continue;
            pgo_view_function listed = view_record(s->view, function->name, r);
            pgo_put_bytes(out, &listed, sizeof listed);
            pgo_instr_summary_add(&summary, r, true, out->err);
        }
    }
    s->summaries[part] = summary;
}

/* Frees the summaries. */
static uint64_t hot_threshold(pgo_instr_summary *summaries, size_t count, pgo_failure *err)
{
    pgo_instr_summary sum = {0};
    for (size_t i = 0; i < count; i++) {
        pgo_instr_summary_merge(&sum, &summaries[i], err);
        pgo_instr_summary_free(&summaries[i]);
    }
    free(summaries);
    pgo_cutoff_entry entry = {0};
    if (pgo_ok(err))
        pgo_histogram_cutoffs(&sum.histogram, sum.total, &(uint32_t){PGO_HOT_CUTOFF}, 1, &entry,
                              err);
    pgo_instr_summary_free(&sum);
    return entry.min_count;
}

/* Most functions never ran, and those are in the order of their names already. */
static void rank(pgo_view *view, pgo_failure *err)
{
    pgo_view_function *functions = view->functions.items;
    size_t count = 0;
    for (size_t i = 0; i < view->functions.count; i++) {
        functions[i].place = i;
        count += functions[i].total != 0;
    }
    pgo_view_function *ran = PGO_NEW(pgo_view_function, count, err);
    uint64_t *totals = ran ? PGO_NEW(uint64_t, count, err) : NULL;
    for (size_t i = view->functions.count, left = count; totals && i--;) {
        if (functions[i].total) {
            ran[--left] = functions[i];
            totals[left] = functions[i].total;
        } else {
            functions[i + count - left] = functions[i];
        }
    }
    uint32_t *order = totals ? pgo_rank_falling(totals, count, err) : NULL;
    for (size_t i = 0; order && i < count; i++)
        functions[i] = ran[order[i]];
    free(order);
    free(totals);
    free(ran);
}

bool pgo_view_instr(pgo_view *view, const pgo_instr_profile *profile, bool context_sensitive,
                    unsigned threads, pgo_failure *err)
{
    *view =
        (pgo_view){.instr = profile,
                   .has_entries = !(profile->flags & PGO_FLAG_IR) ||
                                  profile->flags & (PGO_FLAG_ENTRY_FIRST | PGO_FLAG_ENTRY_ONLY)};
    size_t count = profile->functions.count;
    size_t parts = (count + FUNCTIONS_PER_PART - 1) / FUNCTIONS_PER_PART;
    survey s = {view, context_sensitive, PGO_NEW(pgo_instr_summary, parts, err)};
    if (!s.summaries)
        return false;
    pgo_buffer list = {.err = err};
    if (pgo_buffer_make_room(&list, count * sizeof(pgo_view_function)))
        pgo_put_parts(&list, threads, parts, put_view_functions, &s);
    view->functions.items = (void *)list.data;
    view->functions.count = view->functions.capacity = list.size / sizeof(pgo_view_function);
    view->hot = hot_threshold(s.summaries, parts, err);
    rank(view, err);
    return pgo_ok(err);
}

pgo_view_function pgo_view_sample_function(const pgo_sample_profile *profile,
                                           const pgo_sample_context *context)
{
    const pgo_sample_node *node = &context->node;
    return (pgo_view_function){.name = pgo_sample_name_str(node->name),
                               .hash = node->checksum,
                               .total = node->total,
                               .max = pgo_sample_max_count(node),
                               .entry = pgo_sample_entry_count(node, profile->traits.has_contexts),
                               .context = context};
}

bool pgo_view_sample(pgo_view *view, const pgo_sample_profile *profile,
                     const pgo_sample_summary *summary, pgo_failure *err)
{
    *view = (pgo_view){.sample = profile, .has_entries = true};
    if (summary)
        view->hot =
            pgo_cutoff_threshold(summary->entries.items, summary->entries.count, PGO_HOT_CUTOFF);
    pgo_sample_contexts list = {0};
    uint32_t *order = pgo_sample_list(profile, &list, err) ? pgo_sample_rank(&list, err) : NULL;
    uint32_t *ranks = order ? PGO_NEW(uint32_t, list.count, err) : NULL;
    if (ranks && PGO_RESERVE(&view->functions, list.count, err)) {
        for (uint32_t i = 0; i < list.count; i++)
            ranks[order[i]] = i;
        /* The list follows the order in memory, which the ranks do not. */
        for (size_t i = 0; i < list.count; i++) {
            view->functions.items[ranks[i]] = pgo_view_sample_function(profile, list.items[i]);
            view->functions.items[ranks[i]].place = i;
        }
        view->functions.count = list.count;
    }
    free(ranks);
    free(order);
    free(list.items);
    return pgo_ok(err);
}

void pgo_view_free(pgo_view *view)
{
    free(view->functions.items);
}

void pgo_put_view_name(pgo_buffer *out, const pgo_view *view, const pgo_view_function *function,
                       bool demangle)
{
    if (view->sample)
        pgo_put_context(out, function->context, demangle);
    else if (demangle)
        pgo_put_demangled(out, function->name);
    else
        pgo_put_str(out, function->name);
}

uint64_t pgo_shown_name_md5(pgo_str name)
{
    uint64_t number;
    return pgo_str_to_u64(name, 10, &number) ? number : pgo_md5(name);
}

static int by_place_and_falling_count(const void *left, const void *right)
{
    const pgo_view_call *a = left, *b = right;
    int order = pgo_compare(a->at, b->at);
    order = order ? order : pgo_compare(b->count, a->count);
    return order ? order : pgo_str_compare(a->name, b->name);
}

static bool load_record(const pgo_view *view, const pgo_view_function *function,
                        pgo_view_body *body, pgo_failure *err)
{
    const pgo_record *record = function->record;
    pgo_namer symbols = pgo_instr_namer(view->instr);
    for (uint32_t i = 0; i < record->shape.counters; i++)
        if (!PGO_PUSH(&body->counts, err,
                      (pgo_view_count){pgo_location_of(i, 0), record->counters[i]}))
            return false;
    for (uint32_t i = 0; i < record->shape.sites[PGO_CALL_TARGETS]; i++) {
        const pgo_site *site = pgo_record_site(record, PGO_CALL_TARGETS, i);
        for (const pgo_value *v = site->values; v && v < site->values + site->count; v++)
            if (!PGO_PUSH(&body->calls, err,
                          (pgo_view_call){pgo_location_of(i, 0),
                                          symbols.find(symbols.context, v->value), v->count}))
                return false;
    }
    pgo_sort(body->calls.items, body->calls.count, sizeof *body->calls.items,
             by_place_and_falling_count);
    return PGO_PUSH(&body->frames, err,
                    (pgo_view_frame){function->name, 0, function->total,
                                     .counts = body->counts.count, .calls = body->calls.count,
                                     .end = 1});
}

static bool load_node(const pgo_sample_node *node, pgo_view_body *body,
                      pgo_sample_target_list *room, pgo_failure *err)
{
    size_t place = body->frames.count;
    if (!PGO_PUSH(&body->frames, err,
                  (pgo_view_frame){pgo_sample_name_str(node->name), node->site, node->total,
                                   body->counts.count, node->lines.count, body->calls.count,
                                   node->targets.count}))
        return false;
    for (uint32_t i = 0, next = 0; i < node->lines.count; i++) {
        pgo_sample_line line = node->lines.items[i];
        pgo_sample_targets calls = pgo_sample_next_targets(node, line.at, &next, room, err);
        if (!pgo_ok(err) || !PGO_PUSH(&body->counts, err, line))
            return false;
        for (uint32_t call = 0; call < calls.count; call++)
            if (!PGO_PUSH(&body->calls, err,
                          (pgo_view_call){line.at, pgo_sample_name_str(calls.items[call].name),
                                          calls.items[call].count}))
                return false;
    }
    for (uint32_t i = 0; i < node->callees.count; i++)
        if (!load_node(node->callees.items[i], body, room, err))
            return false;
    body->frames.items[place].end = body->frames.count;
    return true;
}

bool pgo_view_load(const pgo_view *view, const pgo_view_function *function, pgo_view_body *body,
                   pgo_failure *err)
{
    body->frames.count = body->counts.count = body->calls.count = 0;
    if (view->instr)
        return load_record(view, function, body, err);
    pgo_sample_target_list room = {0};
    bool ok = load_node(&function->context->node, body, &room, err);
    free(room.items);
    return ok;
}

void pgo_view_body_free(pgo_view_body *body)
{
    free(body->frames.items);
    free(body->counts.items);
    free(body->calls.items);
}
