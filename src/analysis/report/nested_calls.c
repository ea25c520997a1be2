#include "analysis/report/nested_calls.h"

#include "analysis/fold.h"

typedef struct walk {
    pgo_nested_calls *calls;
    const pgo_sheet *sheet;
    int side;
    pgo_index index; /* of this side's calls */
    pgo_failure *err;
} walk;

/* PGO_ROLLUP_NONE if the caller has no row, or on failure. */
static uint32_t find_or_add(walk *w, const pgo_sample_node *caller, const pgo_sample_node *callee)
{
    uint32_t function = pgo_rollup_find_sampled(&w->sheet->rollup, w->side, caller->name);
    if (function == PGO_ROLLUP_NONE || w->sheet->row_of[function] == PGO_ROLLUP_NONE)
        return PGO_ROLLUP_NONE;
    pgo_nested_call key = {w->sheet->row_of[function], w->side, callee->site, callee->name};
    uint64_t hash = pgo_hash_pair(key.at, (uint64_t)key.row << 32 | key.callee->id);
    pgo_probe probe = pgo_index_probe(&w->index, hash);
    for (uint32_t id; pgo_index_next(&w->index, &probe, &id);) {
        const pgo_nested_call *call = &w->calls->items[id];
        if (call->row == key.row && call->at == key.at && call->callee == key.callee)
            return id;
    }
    uint32_t id = (uint32_t)w->calls->count;
    if (!PGO_PUSH(w->calls, w->err, key) || !pgo_index_add(&w->index, hash, id, w->err))
        return PGO_ROLLUP_NONE;
    return id;
}

static uint64_t samples_with_inlined(const pgo_sample_node *node)
{
    uint64_t sum = pgo_own_samples(node);
    for (uint32_t i = 0; i < node->callees.count; i++)
        sum = pgo_add_saturating(sum, samples_with_inlined(node->callees.items[i]));
    return sum;
}

static uint64_t visit_frame(walk *w, const pgo_sample_node *node, bool is_context);

/* A call that is reached again through recursion lies within its first visit, which counts it. */
static uint64_t visit_call(walk *w, const pgo_sample_node *caller, const pgo_sample_node *callee,
                           bool is_context)
{
    uint32_t id = find_or_add(w, caller, callee);
    bool is_outermost = id != PGO_ROLLUP_NONE && !w->calls->items[id].is_open;
    if (is_outermost)
        w->calls->items[id].is_open = true;
    /* The calls inside a copy are met in the function's own node. */
    bool is_copy = !is_context && callee->attributes & PGO_SAMPLE_COPIED_TO_BASE;
    uint64_t below = is_copy ? samples_with_inlined(callee) : visit_frame(w, callee, is_context);
    if (id == PGO_ROLLUP_NONE)
        return below;
    pgo_nested_call *call = &w->calls->items[id];
    call->calls = pgo_add_saturating(call->calls, pgo_unlisted_calls(caller, callee));
    call->is_inlined |= !is_context && !is_copy;
    if (is_outermost) {
        call->below = pgo_add_saturating(call->below, below);
        call->is_open = false;
    }
    return below;
}

/* Gives the samples in the frame and below it. */
static uint64_t visit_frame(walk *w, const pgo_sample_node *node, bool is_context)
{
    uint64_t sum = pgo_own_samples(node);
    for (uint32_t i = 0; i < node->callees.count; i++)
        sum = pgo_add_saturating(sum, visit_call(w, node, node->callees.items[i], false));
    if (!is_context)
        return sum;
    const pgo_sample_context *context = (const void *)node;
    for (uint32_t i = 0; i < context->children.count; i++)
        sum = pgo_add_saturating(sum, visit_call(w, node, context->children.items[i], true));
    return sum;
}

static int by_row(const void *a, const void *b)
{
    return pgo_compare(((const pgo_nested_call *)a)->row, ((const pgo_nested_call *)b)->row);
}

bool pgo_nested_calls_gather(pgo_nested_calls *calls, const pgo_sheet *sheet, pgo_failure *err)
{
    for (int side = 0; side < PGO_SIDES && pgo_sheet_has_places(sheet, side); side++) {
        const pgo_sample_profile *profile = sheet->rollup.views[side]->sample;
        walk w = {calls, sheet, side, .err = err};
        for (size_t i = 0; profile && i < profile->roots.count && pgo_ok(err); i++)
            visit_frame(&w, &profile->roots.items[i]->node, true);
        pgo_index_free(&w.index);
    }
    pgo_sort(calls->items, calls->count, sizeof *calls->items, by_row);
    return pgo_ok(err);
}
