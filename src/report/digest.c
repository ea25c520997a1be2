#include "report/digest.h"

#include "base/paths.h"
#include "report/subject.h"

enum { BATCH = 32 };

typedef struct builder {
    pgo_digest *digest;
    int side;
    pgo_map node_of_call;    /* parent and function -> one more than the node */
    pgo_map node_of_context; /* address -> likewise */
    pgo_view_body body;
    pgo_error *err;
} builder;

static uint64_t hash_of(const pgo_digest *digest, pgo_str name)
{
    return digest->by_md5 ? pgo_shown_name_md5(name) : pgo_agreeing_hash(name);
}

static uint32_t find_hashed(const pgo_digest *digest, pgo_str name, uint64_t hash)
{
    pgo_probe probe = pgo_index_probe(&digest->by_name, hash);
    for (uint32_t id; pgo_index_next(&digest->by_name, &probe, &id);) {
        pgo_str known = digest->functions.items[id].name;
        if (pgo_names_agree(known, name) || (digest->by_md5 && hash_of(digest, known) == hash))
            return id;
    }
    return PGO_DIGEST_NONE;
}

uint32_t pgo_digest_find(const pgo_digest *digest, pgo_str name)
{
    return find_hashed(digest, name, hash_of(digest, name));
}

/* This and the next two find or add, and give PGO_DIGEST_NONE on failure. */
static uint32_t function_named(builder *b, pgo_str name)
{
    pgo_digest *digest = b->digest;
    uint64_t hash = hash_of(digest, name);
    uint32_t id = find_hashed(digest, name, hash);
    if (id == PGO_DIGEST_NONE) {
        id = (uint32_t)digest->functions.count;
        if (!PGO_PUSH(&digest->functions, b->err,
                      (pgo_digest_function){name, .root = PGO_DIGEST_NONE}) ||
            !pgo_index_add(&digest->by_name, hash, id, b->err))
            return PGO_DIGEST_NONE;
    }
    if (digest->by_md5 && !pgo_str_to_u64(name, 10, &hash))
        digest->functions.items[id].name = name;
    digest->functions.items[id].is_in[b->side] = true;
    return id;
}

static uint32_t node_below(builder *b, uint32_t parent, uint32_t function)
{
    pgo_digest *digest = b->digest;
    if (!pgo_ok(b->err))
        return PGO_DIGEST_NONE;
    uint32_t id = (uint32_t)digest->nodes.count;
    if (parent == PGO_DIGEST_NONE) {
        uint32_t *root = &digest->functions.items[function].root;
        if (*root != PGO_DIGEST_NONE)
            return *root;
        *root = id;
    } else {
        uint64_t *known =
            pgo_map_insert(&b->node_of_call, (uint64_t)parent << 32 | function, b->err);
        if (!known || *known)
            return known ? (uint32_t)*known - 1 : PGO_DIGEST_NONE;
        *known = id + 1;
    }
    pgo_digest_node node = {parent, function, .is_inlined = true};
    for (; parent != PGO_DIGEST_NONE && !node.is_recursive;
         parent = digest->nodes.items[parent].parent)
        node.is_recursive = digest->nodes.items[parent].function == function;
    return PGO_PUSH(&digest->nodes, b->err, node) ? id : PGO_DIGEST_NONE;
}

static uint32_t node_of_context(builder *b, const pgo_sample_context *context)
{
    const uint64_t *known = pgo_map_find(&b->node_of_context, (uintptr_t)context);
    if (known)
        return (uint32_t)*known - 1;
    uint32_t parent = context->caller ? node_of_context(b, context->caller) : PGO_DIGEST_NONE;
    uint32_t node =
        node_below(b, parent, function_named(b, pgo_sample_name_str(context->node.name)));
    uint64_t *slot = pgo_map_insert(&b->node_of_context, (uintptr_t)context, b->err);
    if (!pgo_ok(b->err))
        return PGO_DIGEST_NONE;
    *slot = node + 1;
    b->digest->nodes.items[node].is_inlined = false;
    return node;
}

static void credit(builder *b, uint32_t id, uint64_t self, uint64_t max)
{
    pgo_digest_node *node = &b->digest->nodes.items[id];
    pgo_digest_function *function = &b->digest->functions.items[node->function];
    node->self[b->side] = pgo_add_saturating(node->self[b->side], self);
    if (b->side == PGO_CURRENT)
        function->max = pgo_max(function->max, max);
}

/* A frame's own samples are its total less those of its callees. The sum of its lines would be
 * another figure, because a profile of lines counts each instruction in the total. */
static bool add_frame(builder *b, size_t place, uint32_t node)
{
    const pgo_view_frame *frames = b->body.frames.items, *frame = &frames[place];
    uint64_t self = frame->total, max = 0;
    for (size_t i = 0; i < frame->counts; i++)
        max = pgo_max(max, b->body.counts.items[frame->first_count + i].count);
    for (size_t callee = place + 1; callee < frame->end; callee = frames[callee].end) {
        self -= pgo_min(self, frames[callee].total);
        if (frames[callee].is_repeated)
            continue;
        uint32_t below = node_below(b, node, function_named(b, frames[callee].name));
        if (below == PGO_DIGEST_NONE || !add_frame(b, callee, below))
            return false;
    }
    credit(b, node, self, max);
    return true;
}

static uint32_t add_function(builder *b, const pgo_view *view, const pgo_view_function *function)
{
    uint32_t node = view->sample
                        ? node_of_context(b, function->context)
                        : node_below(b, PGO_DIGEST_NONE, function_named(b, function->name));
    if (node == PGO_DIGEST_NONE)
        return node;
    if (view->instr)
        credit(b, node, function->total, function->max);
    else if (pgo_view_load(view, function, &b->body, b->err))
        add_frame(b, 0, node);
    uint32_t id = b->digest->nodes.items[node].function;
    pgo_digest_function *owner = &b->digest->functions.items[id];
    if (b->side == PGO_CURRENT)
        owner->entry = pgo_add_saturating(owner->entry, function->entry);
    return id;
}

/* A look-up reads the name, its slot, the function and that one's name, each found from the one
 * before. Fetching each for a whole batch lets the misses overlap. */
static void prefetch_batch(const pgo_digest *digest, const pgo_view_function *batch, size_t count)
{
    pgo_probe probes[BATCH];
    uint32_t ids[BATCH];
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        pgo_prefetch_item(batch[i].name.data);
    for (size_t i = 0; i < count; i++) {
        probes[i] = pgo_index_probe(&digest->by_name, hash_of(digest, batch[i].name));
        __builtin_prefetch(&digest->by_name.slots[probes[i].at]);
    }
    for (size_t i = 0; i < count; i++)
        if (pgo_index_next(&digest->by_name, &probes[i], &ids[found]))
            __builtin_prefetch(&digest->functions.items[ids[found++]]);
    for (size_t i = 0; i < found; i++)
        pgo_prefetch_item(digest->functions.items[ids[i]].name.data);
}

static void add_view(builder *b, const pgo_view *view)
{
    size_t count = view->functions.count;
    uint32_t *owners = b->digest->owners[b->side] = PGO_NEW(uint32_t, count, b->err);
    if (view->instr && b->side == PGO_CURRENT &&
        !(pgo_index_reserve(&b->digest->by_name, count, b->err) &&
          PGO_RESERVE(&b->digest->functions, count, b->err) &&
          PGO_RESERVE(&b->digest->nodes, count, b->err)))
        return;
    for (size_t i = 0; i < count && pgo_ok(b->err); i++) {
        if (view->instr && i % BATCH == 0 && b->digest->by_name.capacity)
            prefetch_batch(b->digest, view->functions.items + i, pgo_min(count - i, BATCH));
        pgo_view_look_ahead(view, i);
        owners[i] = add_function(b, view, &view->functions.items[i]);
    }
}

static void add_to(uint64_t *sums, const uint64_t *counts)
{
    for (int side = 0; side < PGO_SIDES; side++)
        sums[side] = pgo_add_saturating(sums[side], counts[side]);
}

static void add_up(pgo_digest *digest)
{
    pgo_digest_node *nodes = digest->nodes.items;
    for (size_t i = digest->nodes.count; i-- > 0;) {
        pgo_digest_node *node = &nodes[i];
        pgo_digest_function *function = &digest->functions.items[node->function];
        add_to(node->total, node->self);
        add_to(node->parent == PGO_DIGEST_NONE ? digest->total : nodes[node->parent].total,
               node->total);
        add_to(function->self, node->self);
        if (!node->is_recursive)
            add_to(function->total, node->total);
    }
}

static bool has_md5_names(const pgo_view *view)
{
    return view && view->sample && view->functions.count &&
           view->functions.items[0].context->node.name->is_hash;
}

bool pgo_digest_build(pgo_digest *digest, const pgo_view *now, const pgo_view *before,
                      pgo_error *err)
{
    *digest =
        (pgo_digest){.views = {now, before}, .by_md5 = has_md5_names(now) || has_md5_names(before)};
    builder b = {digest, .err = err};
    for (; b.side < PGO_SIDES && digest->views[b.side] && pgo_ok(err); b.side++)
        add_view(&b, digest->views[b.side]);
    if (pgo_ok(err))
        add_up(digest);
    pgo_map_free(&b.node_of_call);
    pgo_map_free(&b.node_of_context);
    pgo_view_body_free(&b.body);
    return pgo_ok(err);
}

void pgo_digest_free(pgo_digest *digest)
{
    free(digest->functions.items);
    free(digest->nodes.items);
    free(digest->owners[PGO_CURRENT]);
    free(digest->owners[PGO_BASELINE]);
    pgo_index_free(&digest->by_name);
}

typedef struct ranked {
    double weight;
    uint32_t function;
} ranked;

static int by_falling_weight(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    int order = (b->weight > a->weight) - (b->weight < a->weight);
    return order ? order : pgo_compare(a->function, b->function);
}

uint32_t *pgo_digest_rank(const pgo_digest *digest, pgo_error *err)
{
    size_t count = digest->functions.count;
    ranked *list = PGO_NEW(ranked, count, err);
    uint32_t *order = list ? PGO_NEW(uint32_t, count, err) : NULL;
    if (order) {
        for (uint32_t i = 0; i < count; i++)
            list[i] = (ranked){pgo_digest_weight(digest, digest->functions.items[i].self), i};
        pgo_sort(list, count, sizeof *list, by_falling_weight);
        for (size_t i = 0; i < count; i++)
            order[i] = list[i].function;
    }
    free(list);
    return order;
}
