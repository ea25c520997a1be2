#include "analysis/report/places.h"

#include "analysis/fold.h"

typedef struct gathering {
    pgo_places *places;
    const pgo_sheet *sheet;
    const pgo_rollup *rollup;
    uint32_t row;
    int side;
    pgo_index index;
    pgo_view_body body;
    pgo_failure *err;
} gathering;

static int by_position(const pgo_report_location *a, const pgo_report_location *b)
{
    int order = pgo_compare(a->row, b->row);
    order = order ? order : pgo_compare(a->hash, b->hash);
    order = order ? order : pgo_compare(a->is_call, b->is_call);
    return order ? order : pgo_compare(a->at, b->at);
}

static int by_position_and_count(const void *left, const void *right)
{
    const pgo_report_location *a = left, *b = right;
    int order = by_position(a, b);
    order = order ? order : pgo_compare(b->count[PGO_CURRENT], a->count[PGO_CURRENT]);
    return order ? order : pgo_str_compare(a->target, b->target);
}

static pgo_report_location *find_or_add(gathering *g, const pgo_report_location *key)
{
    uint64_t hash = pgo_hash_pair(pgo_hash_pair(key->row, key->hash), key->at);
    bool is_unknown = key->is_call && key->callee == PGO_ROLLUP_NONE;
    if (key->is_call)
        hash += is_unknown ? pgo_hash_bytes(key->target.data, key->target.size) : key->callee + 1U;
    pgo_probe probe = pgo_index_probe(&g->index, hash);
    for (uint32_t id; pgo_index_next(&g->index, &probe, &id);) {
        pgo_report_location *place = &g->places->items[id];
        if (by_position(place, key) == 0 && place->callee == key->callee &&
            (!is_unknown || pgo_str_equal(place->target, key->target)))
            return place;
    }
    size_t id = g->places->count;
    return PGO_PUSH(g->places, g->err, *key) && pgo_index_add(&g->index, hash, id, g->err)
               ? &g->places->items[id]
               : NULL;
}

/* This and the next give NULL on failure. */
static pgo_report_location *add(gathering *g, pgo_report_location key, uint64_t count)
{
    pgo_report_location *place = find_or_add(g, &key);
    if (place) {
        place->count[g->side] = pgo_add_saturating(place->count[g->side], count);
        place->is_in[g->side] = true;
    }
    return place;
}

/* A known target gets the rollup's name, since this side may have only its MD5. */
static pgo_report_location *add_call(gathering *g, pgo_view_call call, uint64_t hash,
                                     uint32_t callee)
{
    pgo_str name = callee == PGO_ROLLUP_NONE ? call.name : g->rollup->functions.items[callee].name;
    return add(g, (pgo_report_location){g->row, true, hash, call.at, name, callee}, call.count);
}

static void add_counted(gathering *g, const pgo_view_function *function)
{
    if (!pgo_view_load(g->rollup->views[g->side], function, &g->body, g->err))
        return;
    for (size_t i = 0; i < g->body.counts.count; i++) {
        pgo_view_count count = g->body.counts.items[i];
        add(g, (pgo_report_location){g->row, false, function->hash, count.at}, count.count);
    }
    for (size_t i = 0; i < g->body.calls.count; i++) {
        pgo_view_call call = g->body.calls.items[i];
        add_call(g, call, function->hash, pgo_rollup_find(g->rollup, call.name));
    }
}

static void add_sampled(gathering *g, const pgo_sample_node *node)
{
    for (uint32_t i = 0; i < node->lines.count; i++)
        add(g, (pgo_report_location){g->row, .at = node->lines.items[i].at},
            node->lines.items[i].count);
    for (uint32_t next = 0; next < node->callees.count;) {
        pgo_sample_line lost = pgo_line_lost_to_nesting(node, &next);
        if (lost.count)
            add(g, (pgo_report_location){g->row, .at = lost.at}, lost.count);
    }
    for (uint32_t i = 0; i < node->targets.count; i++) {
        pgo_sample_target call = node->targets.items[i];
        add_call(g, (pgo_view_call){call.at, pgo_sample_name_str(call.name), call.count}, 0,
                 pgo_rollup_find_sampled(g->rollup, g->side, call.name));
    }
}

static void add_nested(gathering *g, const pgo_nested_call *call)
{
    g->side = call->side;
    pgo_report_location *place =
        add_call(g, (pgo_view_call){call->at, pgo_sample_name_str(call->callee), call->calls}, 0,
                 pgo_rollup_find_sampled(g->rollup, g->side, call->callee));
    if (place) {
        place->below[g->side] = pgo_add_saturating(place->below[g->side], call->below);
        place->is_inlined |= call->is_inlined;
    }
}

static void add_copies(gathering *g, const pgo_rollup_function *function)
{
    for (uint32_t id = function->first_copy; id != PGO_ROLLUP_NONE && pgo_ok(g->err);) {
        const pgo_rollup_copy *copy = &g->rollup->copies.items[id];
        id = copy->next;
        g->side = copy->side;
        if (!pgo_sheet_has_places(g->sheet, g->side))
            continue;
        if (g->rollup->views[g->side]->sample)
            add_sampled(g, copy->sampled);
        else
            add_counted(g, copy->counted);
    }
}

static size_t first_from_row(const pgo_nested_calls *nested, size_t row)
{
    size_t low = 0, high = nested->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (nested->items[middle].row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool pgo_places_gather(pgo_places *places, const pgo_sheet *sheet, const pgo_nested_calls *nested,
                       size_t first, size_t end, pgo_failure *err)
{
    gathering g = {places, sheet, &sheet->rollup, (uint32_t)first, .err = err};
    for (size_t next = first_from_row(nested, first); g.row < end; g.row++) {
        size_t before = places->count;
        add_copies(&g, &sheet->rollup.functions.items[sheet->rows.items[g.row]]);
        for (; next < nested->count && nested->items[next].row == g.row; next++)
            add_nested(&g, &nested->items[next]);
        /* The index then points at the wrong places of this row, which no later key matches. */
        if (places->count > before)
            pgo_sort(places->items + before, places->count - before, sizeof *places->items,
                     by_position_and_count);
    }
    pgo_index_free(&g.index);
    pgo_view_body_free(&g.body);
    return pgo_ok(err);
}
