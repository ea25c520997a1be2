#include "analysis/rollup.h"

#include "analysis/fold.h"
#include "base/workers.h"
#include "profile/static_names.h"

#include <ctype.h>

enum { BATCH = 32, NAMES_PER_TASK = 8192 };

typedef struct known_context {
    const pgo_sample_context *context;
    uint32_t node;
} known_context;

typedef struct builder {
    pgo_rollup *rollup;
    int side;
    size_t first_node; /* that this side has added */
    unsigned threads;
    pgo_map node_of_call; /* parent and function -> one more than the node */
    known_context *chain; /* by depth, the last context that was met */
    uint64_t *hashes;     /* of the names of an instrumented view */
    pgo_failure *err;
} builder;

static uint64_t hash_of(const pgo_rollup *rollup, pgo_str name)
{
    return rollup->by_md5 ? pgo_shown_name_md5(name) : pgo_agreeing_hash(name);
}

static uint32_t find_hashed(const pgo_rollup *rollup, pgo_str name, uint64_t hash)
{
    pgo_probe probe = pgo_index_probe(&rollup->by_name, hash);
    for (uint32_t id; pgo_index_next(&rollup->by_name, &probe, &id);) {
        pgo_str known = rollup->functions.items[id].name;
        if (pgo_names_agree(known, name) || (rollup->by_md5 && hash_of(rollup, known) == hash))
            return id;
    }
    return PGO_ROLLUP_NONE;
}

/* -funique-internal-linkage-names mangles even a static function of C, as "_ZL4stepi" for "step".
 */
static pgo_str c_name_of(pgo_static_name name)
{
    if (!name.mark.size || !pgo_str_starts(name.symbol, "_ZL"))
        return name.symbol;
    pgo_str rest = pgo_str_after(name.symbol, strlen("_ZL"));
    size_t size = 0;
    for (; rest.size > size && isdigit((uint8_t)rest.data[0]); rest = pgo_str_after(rest, 1))
        size = size * 10 + (size_t)(rest.data[0] - '0');
    return size && size <= rest.size ? (pgo_str){rest.data, size} : name.symbol;
}

static uint32_t find_symbol(const pgo_rollup *rollup, pgo_str symbol)
{
    const uint64_t *known = pgo_map_find(&rollup->by_symbol, pgo_shown_name_md5(symbol));
    return known ? (uint32_t)*known - 1 : PGO_ROLLUP_NONE;
}

uint32_t pgo_rollup_find(const pgo_rollup *rollup, pgo_str name)
{
    if (!rollup->is_mixed)
        return find_hashed(rollup, name, hash_of(rollup, name));
    pgo_static_name parts = pgo_split_static_name(name);
    uint32_t id = find_symbol(rollup, parts.symbol);
    return id == PGO_ROLLUP_NONE ? find_symbol(rollup, c_name_of(parts)) : id;
}

uint32_t pgo_rollup_find_sampled(const pgo_rollup *rollup, int side, const pgo_sample_name *name)
{
    uint32_t known = rollup->by_sample_name[side][name->id];
    return known ? known - 1 : pgo_rollup_find(rollup, pgo_sample_name_str(name));
}

/* This and the next five give PGO_ROLLUP_NONE on failure. */
static uint32_t add_function(builder *b, pgo_str name)
{
    pgo_rollup_function function = {name, .root = PGO_ROLLUP_NONE, .first_copy = PGO_ROLLUP_NONE};
    uint32_t id = (uint32_t)b->rollup->functions.count;
    return PGO_PUSH(&b->rollup->functions, b->err, function) ? id : PGO_ROLLUP_NONE;
}

static void add_spelling(builder *b, pgo_str spelling, uint32_t id)
{
    uint64_t *known = pgo_map_insert(&b->rollup->by_symbol, pgo_shown_name_md5(spelling), b->err);
    if (known && !*known)
        *known = id + 1;
}

/* The other ways in which samples may name an instrumented static function. */
static void add_sampled_spellings(builder *b, pgo_static_name name, uint32_t id)
{
    if (name.mark.size)
        add_spelling(b, c_name_of(name), id);
    if (!name.path.size || !b->rollup->by_md5)
        return;
    pgo_buffer unique = {.err = b->err};
    pgo_put_str(&unique, name.symbol);
    pgo_put_unique_suffix(&unique, name.path);
    add_spelling(b, pgo_buffer_text(&unique), id);
    pgo_buffer_free(&unique);
}

/* The instrumented side of a mixed rollup comes first, and gives the names. */
static uint32_t function_of_symbol(builder *b, pgo_str name)
{
    pgo_rollup *rollup = b->rollup;
    pgo_static_name parts = pgo_split_static_name(name);
    bool is_counted = rollup->views[b->side]->instr;
    uint32_t id = is_counted ? find_symbol(rollup, parts.symbol) : pgo_rollup_find(rollup, name);
    if (id == PGO_ROLLUP_NONE)
        id = add_function(b, name);
    if (id == PGO_ROLLUP_NONE)
        return id;
    pgo_rollup_function *function = &rollup->functions.items[id];
    add_spelling(b, parts.symbol, id);
    if (is_counted) {
        add_sampled_spellings(b, parts, id);
        if (!pgo_names_agree(function->name, name))
            function->name = parts.symbol; /* it stands for those of several files */
    }
    function->is_in[b->side] = true;
    return id;
}

static uint32_t function_named(builder *b, pgo_str name, uint64_t hash)
{
    pgo_rollup *rollup = b->rollup;
    if (rollup->is_mixed)
        return function_of_symbol(b, name);
    uint32_t id = find_hashed(rollup, name, hash);
    if (id == PGO_ROLLUP_NONE) {
        id = add_function(b, name);
        if (id == PGO_ROLLUP_NONE || !pgo_index_add(&rollup->by_name, hash, id, b->err))
            return PGO_ROLLUP_NONE;
    }
    if (rollup->by_md5 && !pgo_str_to_u64(name, 10, &hash))
        rollup->functions.items[id].name = name;
    rollup->functions.items[id].is_in[b->side] = true;
    return id;
}

static uint32_t sampled_function(builder *b, const pgo_sample_name *name)
{
    uint32_t *known = &b->rollup->by_sample_name[b->side][name->id];
    if (!*known) {
        pgo_str text = pgo_sample_name_str(name);
        *known = function_named(b, text, hash_of(b->rollup, text)) + 1;
    }
    return *known - 1;
}

static uint32_t node_below(builder *b, uint32_t parent, uint32_t function)
{
    pgo_rollup *rollup = b->rollup;
    if (!pgo_ok(b->err))
        return PGO_ROLLUP_NONE;
    uint32_t id = (uint32_t)rollup->nodes.count;
    if (parent == PGO_ROLLUP_NONE) {
        uint32_t *root = &rollup->functions.items[function].root;
        if (*root != PGO_ROLLUP_NONE)
            return *root;
        *root = id;
    } else {
        uint64_t *known =
            pgo_map_insert(&b->node_of_call, (uint64_t)parent << 32 | function, b->err);
        if (!known)
            return PGO_ROLLUP_NONE;
        if (*known)
            return (uint32_t)*known - 1;
        *known = id + 1;
    }
    pgo_rollup_node node = {parent, function, .is_inlined = true};
    for (; parent != PGO_ROLLUP_NONE && !node.is_recursive;
         parent = rollup->nodes.items[parent].parent)
        node.is_recursive = rollup->nodes.items[parent].function == function;
    return PGO_PUSH(&rollup->nodes, b->err, node) ? id : PGO_ROLLUP_NONE;
}

static uint32_t node_of_context(builder *b, const pgo_sample_context *context)
{
    known_context *known = &b->chain[context->depth];
    if (known->context == context)
        return known->node;
    uint32_t parent = context->caller ? node_of_context(b, context->caller) : PGO_ROLLUP_NONE;
    uint32_t node = node_below(b, parent, sampled_function(b, context->node.name));
    *known = (known_context){context, node};
    if (node != PGO_ROLLUP_NONE && (b->side == PGO_CURRENT || node >= b->first_node))
        b->rollup->nodes.items[node].is_inlined = false;
    return node;
}

static bool credit(builder *b, uint32_t id, pgo_rollup_copy copy, uint64_t self, uint64_t max)
{
    pgo_rollup_node *node = &b->rollup->nodes.items[id];
    pgo_rollup_function *function = &b->rollup->functions.items[node->function];
    node->self[b->side] = pgo_add_saturating(node->self[b->side], self);
    if (b->side == PGO_CURRENT)
        function->max = pgo_max(function->max, max);
    copy.side = b->side;
    copy.next = function->first_copy;
    function->first_copy = (uint32_t)b->rollup->copies.count;
    return PGO_PUSH(&b->rollup->copies, b->err, copy);
}

static void credit_entry(builder *b, uint32_t node, uint64_t entry)
{
    pgo_rollup_function *owner = &b->rollup->functions.items[b->rollup->nodes.items[node].function];
    if (b->side == PGO_CURRENT)
        owner->entry = pgo_add_saturating(owner->entry, entry);
}

static bool add_frame(builder *b, const pgo_sample_node *frame, uint32_t node)
{
    uint64_t max = 0;
    for (uint32_t i = 0; i < frame->lines.count; i++)
        max = pgo_max(max, frame->lines.items[i].count);
    for (uint32_t i = 0; i < frame->callees.count; i++) {
        const pgo_sample_node *callee = frame->callees.items[i];
        if (callee->attributes & PGO_SAMPLE_COPIED_TO_BASE)
            continue;
        uint32_t below = node_below(b, node, sampled_function(b, callee->name));
        if (below == PGO_ROLLUP_NONE || !add_frame(b, callee, below))
            return false;
        credit_entry(b, below, pgo_calls_lost_to_nesting(frame, callee));
    }
    return credit(b, node, (pgo_rollup_copy){.sampled = frame}, pgo_own_samples(frame), max);
}

/* In the order of the tree, in which a context's callers were met just before it. */
static void add_sampled(builder *b, const pgo_view *view)
{
    size_t count = view->functions.count;
    const pgo_view_function **listed = PGO_NEW(const pgo_view_function *, count, b->err);
    b->chain = PGO_NEW(known_context, PGO_SAMPLE_MAX_DEPTH + 1, b->err);
    b->rollup->by_sample_name[b->side] =
        PGO_NEW(uint32_t, pgo_sample_name_count(view->sample->names), b->err);
    for (size_t i = 0; listed && i < count; i++)
        listed[view->functions.items[i].place] = &view->functions.items[i];
    for (size_t i = 0; listed && i < count && pgo_ok(b->err); i++) {
        __builtin_prefetch(&listed[pgo_min(i + 16, count - 1)]->context);
        pgo_prefetch_item(listed[pgo_min(i + 8, count - 1)]->context);
        const pgo_sample_context *context = listed[i]->context;
        uint32_t node = node_of_context(b, context);
        if (node == PGO_ROLLUP_NONE || !add_frame(b, &context->node, node))
            break;
        /* The view's estimate, from the first line, may be that of a loop. It serves only for a
         * context that the binary has inlined, and which therefore has no head count. */
        credit_entry(b, node, context->caller ? listed[i]->entry : context->node.head);
    }
    free((void *)listed);
    free(b->chain);
}

static bool hash_names(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker, (void)err;
    const builder *b = context;
    const pgo_view *view = b->rollup->views[b->side];
    size_t end = pgo_min((task + 1) * NAMES_PER_TASK, view->functions.count);
    for (size_t i = task * NAMES_PER_TASK; i < end; i++) {
        pgo_prefetch_item(view->functions.items[pgo_min(i + 8, end - 1)].name.data);
        b->hashes[i] = hash_of(b->rollup, view->functions.items[i].name);
    }
    return true;
}

/* A look-up reads a slot, its function and that one's name, each found from the one before.
 * Fetching each for a whole batch lets the misses overlap. */
static void prefetch_batch(const builder *b, size_t first, size_t end)
{
    const pgo_rollup *rollup = b->rollup;
    uint32_t ids[BATCH];
    size_t found = 0;
    for (size_t i = first; i < end; i++)
        __builtin_prefetch(
            &rollup->by_name.slots[pgo_index_probe(&rollup->by_name, b->hashes[i]).at]);
    for (size_t i = first; i < end; i++) {
        pgo_probe probe = pgo_index_probe(&rollup->by_name, b->hashes[i]);
        if (!pgo_index_next(&rollup->by_name, &probe, &ids[found]))
            continue;
        pgo_prefetch_item(&rollup->functions.items[ids[found++]]);
        pgo_prefetch_item(rollup->views[b->side]->functions.items[i].name.data);
    }
    for (size_t i = 0; i < found; i++)
        pgo_prefetch_item(rollup->functions.items[ids[i]].name.data);
}

static void add_counted(builder *b, const pgo_view *view)
{
    pgo_rollup *rollup = b->rollup;
    size_t count = view->functions.count;
    b->hashes = PGO_NEW(uint64_t, count, b->err);
    if (pgo_index_reserve(&rollup->by_name, count, b->err) &&
        PGO_RESERVE(&rollup->functions, count, b->err) &&
        PGO_RESERVE(&rollup->nodes, count, b->err) &&
        PGO_RESERVE(&rollup->copies, rollup->copies.count + count, b->err))
        pgo_parallel(b->threads, (count + NAMES_PER_TASK - 1) / NAMES_PER_TASK, hash_names, b,
                     b->err);
    for (size_t i = 0; i < count && pgo_ok(b->err); i++) {
        if (i % BATCH == 0)
            prefetch_batch(b, i, pgo_min(i + BATCH, count));
        const pgo_view_function *f = &view->functions.items[i];
        uint32_t node = node_below(b, PGO_ROLLUP_NONE, function_named(b, f->name, b->hashes[i]));
        if (node != PGO_ROLLUP_NONE &&
            credit(b, node, (pgo_rollup_copy){.counted = f}, f->total, f->max))
            credit_entry(b, node, f->entry);
    }
    free(b->hashes);
}

static void add_to(uint64_t *sums, const uint64_t *counts)
{
    for (int side = 0; side < PGO_SIDES; side++)
        sums[side] = pgo_add_saturating(sums[side], counts[side]);
}

/* A node comes after its parent, so going backwards finds each total complete. */
static void add_up(pgo_rollup *rollup)
{
    pgo_rollup_node *nodes = rollup->nodes.items;
    for (size_t i = rollup->nodes.count; i-- > 0;) {
        pgo_rollup_node *node = &nodes[i];
        pgo_rollup_function *function = &rollup->functions.items[node->function];
        add_to(node->total, node->self);
        add_to(node->parent == PGO_ROLLUP_NONE ? rollup->total : nodes[node->parent].total,
               node->total);
        add_to(function->self, node->self);
        for (int side = 0; side < PGO_SIDES; side++)
            rollup->whole[side] += (double)node->self[side];
        if (!node->is_recursive)
            add_to(function->total, node->total);
    }
}

/* No identifier starts with a digit. */
static bool has_md5_names(const pgo_view *view)
{
    for (size_t i = 0; view && view->sample && i < view->functions.count; i++)
        if (isdigit((uint8_t)view->functions.items[i].name.data[0]))
            return true;
    return false;
}

static void add_side(builder *b, int side)
{
    const pgo_view *view = b->rollup->views[side];
    b->side = side;
    b->first_node = b->rollup->nodes.count;
    if (!view || !pgo_ok(b->err))
        return;
    if (view->sample)
        add_sampled(b, view);
    else
        add_counted(b, view);
}

bool pgo_rollup_build(pgo_rollup *rollup, const pgo_view *now, const pgo_view *before,
                      unsigned threads, pgo_failure *err)
{
    *rollup = (pgo_rollup){.views = {now, before},
                           .by_md5 = has_md5_names(now) || has_md5_names(before),
                           .is_mixed = before && !now->sample != !before->sample};
    builder b = {rollup, .threads = threads, .err = err};
    bool is_baseline_first = rollup->is_mixed && now->sample;
    add_side(&b, is_baseline_first ? PGO_BASELINE : PGO_CURRENT);
    add_side(&b, is_baseline_first ? PGO_CURRENT : PGO_BASELINE);
    if (pgo_ok(err))
        add_up(rollup);
    pgo_map_free(&b.node_of_call);
    return pgo_ok(err);
}

double pgo_rollup_overlap(const pgo_rollup *rollup)
{
    double overlap = 0;
    for (size_t i = 0; i < rollup->functions.count; i++) {
        double now = pgo_rollup_share(rollup, rollup->functions.items[i].self, PGO_CURRENT);
        double before = pgo_rollup_share(rollup, rollup->functions.items[i].self, PGO_BASELINE);
        overlap += now < before ? now : before;
    }
    return overlap;
}

void pgo_rollup_free(pgo_rollup *rollup)
{
    free(rollup->functions.items);
    free(rollup->nodes.items);
    free(rollup->copies.items);
    free(rollup->by_sample_name[PGO_CURRENT]);
    free(rollup->by_sample_name[PGO_BASELINE]);
    pgo_index_free(&rollup->by_name);
    pgo_map_free(&rollup->by_symbol);
}
