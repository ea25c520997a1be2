#include "report/render/places.h"

typedef struct gathering {
    pgo_places *places;
    const pgo_sheet *sheet;
    int side;
    pgo_index index;
    pgo_view_body body;
    pgo_error *err;
} gathering;

static int by_position(const pgo_place *a, const pgo_place *b)
{
    int order = pgo_compare(a->row, b->row);
    order = order ? order : pgo_compare(a->hash, b->hash);
    order = order ? order : pgo_compare(a->is_call, b->is_call);
    return order ? order : pgo_compare(a->at, b->at);
}

static int by_position_and_count(const void *left, const void *right)
{
    const pgo_place *a = left, *b = right;
    int order = by_position(a, b);
    order = order ? order : pgo_compare(b->count[PGO_CURRENT], a->count[PGO_CURRENT]);
    return order ? order : pgo_str_compare(a->target, b->target);
}

static pgo_place *find_or_add(gathering *g, const pgo_place *key)
{
    uint64_t hash = pgo_hash_pair(pgo_hash_pair(key->row, key->hash), key->at);
    if (key->is_call)
        hash += pgo_hash_bytes(key->target.data, key->target.size);
    pgo_probe probe = pgo_index_probe(&g->index, hash);
    for (uint32_t id; pgo_index_next(&g->index, &probe, &id);) {
        pgo_place *place = &g->places->items[id];
        if (by_position(place, key) == 0 && pgo_str_equal(place->target, key->target))
            return place;
    }
    size_t id = g->places->count;
    return PGO_PUSH(g->places, g->err, *key) && pgo_index_add(&g->index, hash, id, g->err)
               ? &g->places->items[id]
               : NULL;
}

static void add(gathering *g, pgo_place key, uint64_t count)
{
    pgo_place *place = find_or_add(g, &key);
    if (place) {
        place->count[g->side] = pgo_add_saturating(place->count[g->side], count);
        place->is_in[g->side] = true;
    }
}

static void add_frame(gathering *g, const pgo_view_frame *frame, uint64_t hash)
{
    const pgo_digest *digest = &g->sheet->digest;
    uint32_t row = g->sheet->row_of[pgo_digest_find(digest, frame->name)];
    if (row == PGO_DIGEST_NONE)
        return;
    for (size_t i = 0; i < frame->counts; i++) {
        pgo_view_count count = g->body.counts.items[frame->first_count + i];
        add(g, (pgo_place){row, false, hash, count.at}, count.count);
    }
    for (size_t i = 0; i < frame->calls; i++) {
        pgo_view_call call = g->body.calls.items[frame->first_call + i];
        uint32_t known = pgo_digest_find(digest, call.name); /* perhaps by its MD5 */
        pgo_str target = known == PGO_DIGEST_NONE ? call.name : digest->functions.items[known].name;
        add(g, (pgo_place){row, true, hash, call.at, target}, call.count);
    }
}

static void add_body(gathering *g, uint64_t hash)
{
    for (size_t i = 0; i < g->body.frames.count; i++) {
        const pgo_view_frame *frame = &g->body.frames.items[i];
        if (i && frame->is_repeated)
            i = frame->end - 1;
        else
            add_frame(g, frame, hash);
    }
}

static void add_view(gathering *g, const pgo_view *view, const uint32_t *owners)
{
    for (size_t i = 0; i < view->functions.count && pgo_ok(g->err); i++) {
        const pgo_view_function *function = &view->functions.items[i];
        pgo_view_look_ahead(view, i);
        /* A sampled function that is not shown may hold a copy of one that is. */
        if (view->instr && g->sheet->row_of[owners[i]] == PGO_DIGEST_NONE)
            continue;
        if (pgo_view_load(view, function, &g->body, g->err))
            add_body(g, view->instr ? function->hash : 0);
    }
}

bool pgo_places_gather(pgo_places *places, const pgo_sheet *sheet, pgo_error *err)
{
    const pgo_digest *digest = &sheet->digest;
    gathering g = {places, sheet, .err = err};
    for (; g.side < PGO_SIDES && digest->views[g.side]; g.side++)
        add_view(&g, digest->views[g.side], digest->owners[g.side]);
    pgo_index_free(&g.index);
    pgo_view_body_free(&g.body);
    pgo_sort(places->items, places->count, sizeof *places->items, by_position_and_count);
    return pgo_ok(err);
}
