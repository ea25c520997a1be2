#include "report/view.h"

#include "binary/demangle.h"
#include "instr/summary.h"
#include "sample/list.h"

static int by_falling_total(const void *left, const void *right)
{
    const pgo_view_function *a = left, *b = right;
    int order = pgo_compare(b->total, a->total);
    return order ? order : pgo_compare(a->place, b->place);
}

static bool add_record(pgo_view *view, const pgo_name *name, const pgo_record *record,
                       pgo_error *err)
{
    pgo_view_function function = {pgo_name_str(name), record->hash, .record = record,
                                  .place = view->functions.count};
    function.entry = view->has_entries ? record->counters[0] : 0;
    for (uint32_t i = 0; i < record->shape.counters; i++) {
        function.total = pgo_add_saturating(function.total, record->counters[i]);
        function.max = pgo_max(function.max, record->counters[i]);
    }
    return PGO_PUSH(&view->functions, err, function);
}

/* Most functions never ran, and those are in the order of their names already. */
static void rank(pgo_view *view, pgo_error *err)
{
    pgo_view_function *functions = view->functions.items;
    PGO_VEC(pgo_view_function) ran = {0};
    for (size_t i = view->functions.count; i-- && pgo_ok(err);) {
        if (functions[i].total)
            (void)PGO_PUSH(&ran, err, functions[i]);
        else
            functions[i + ran.count] = functions[i];
    }
    pgo_sort(ran.items, ran.count, sizeof *functions, by_falling_total);
    if (ran.count)
        memcpy(functions, ran.items, ran.count * sizeof *functions);
    free(ran.items);
}

bool pgo_view_instr(pgo_view *view, const pgo_instr_profile *profile, bool context_sensitive,
                    pgo_error *err)
{
    bool is_ir = profile->flags & PGO_FLAG_IR;
    *view = (pgo_view){.instr = profile,
                       .has_entries =
                           !is_ir || profile->flags & (PGO_FLAG_ENTRY_FIRST | PGO_FLAG_ENTRY_ONLY)};
    pgo_instr_summary summary = {0};
    for (size_t i = 0; i < profile->functions.count && pgo_ok(err); i++) {
        const pgo_function *function = &profile->functions.items[i];
        pgo_prefetch_function(
            &profile->functions.items[pgo_min(i + 8, profile->functions.count - 1)]);
        for (const pgo_record *r = function->records; r; r = r->next)
            if (!pgo_record_is_pseudo(r) &&
                (!is_ir || pgo_is_cs_hash(r->hash) == context_sensitive) &&
                add_record(view, function->name, r, err))
                pgo_instr_summary_add(&summary, r, true, err);
    }
    pgo_cutoff_entry entry;
    if (pgo_ok(err) && pgo_histogram_cutoffs(&summary.histogram, summary.total,
                                             &(uint32_t){PGO_HOT_CUTOFF}, 1, &entry, err))
        view->hot = entry.min_count;
    pgo_instr_summary_free(&summary);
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
                     const pgo_sample_summary *summary, pgo_error *err)
{
    *view = (pgo_view){.sample = profile, .has_entries = true};
    view->hot =
        pgo_cutoff_threshold(summary->entries.items, summary->entries.count, PGO_HOT_CUTOFF);
    pgo_sample_contexts list = {0};
    if (pgo_sample_list_hottest(profile, &list, err) &&
        PGO_RESERVE(&view->functions, list.count, err)) {
        for (size_t i = 0; i < list.count; i++)
            view->functions.items[view->functions.count++] =
                pgo_view_sample_function(profile, list.items[i]);
    }
    free(list.items);
    return pgo_ok(err);
}

void pgo_view_look_ahead(const pgo_view *view, size_t index)
{
    enum { NEAR = 4, FAR = 10 };
    if (!view->sample || index + FAR >= view->functions.count)
        return;
    pgo_prefetch_item(view->functions.items[index + FAR].context);
    const pgo_sample_context *context = view->functions.items[index + NEAR].context;
    pgo_prefetch_item(context->node.lines.items);
    __builtin_prefetch(context->node.targets.items);
    __builtin_prefetch(context->node.name);
    __builtin_prefetch(context->caller);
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

static int by_place_and_falling_count(const void *left, const void *right)
{
    const pgo_view_call *a = left, *b = right;
    int order = pgo_compare(a->at, b->at);
    order = order ? order : pgo_compare(b->count, a->count);
    return order ? order : pgo_str_compare(a->name, b->name);
}

static bool load_record(const pgo_view *view, const pgo_view_function *function,
                        pgo_view_body *body, pgo_error *err)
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
                      pgo_sample_target_list *room, pgo_error *err)
{
    size_t place = body->frames.count;
    if (!PGO_PUSH(&body->frames, err,
                  (pgo_view_frame){pgo_sample_name_str(node->name), node->site, node->total,
                                   body->counts.count, node->lines.count, body->calls.count,
                                   node->targets.count,
                                   .is_repeated = node->attributes & PGO_SAMPLE_COPIED_TO_BASE}))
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
                   pgo_error *err)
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
