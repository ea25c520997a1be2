#include "sample/reshape.h"

#include "sample/arrays.h"
#include "sample/combine.h"
#include "sample/list.h"

/* The context in `profile` that is the last `frames` frames of `original`. */
static pgo_sample_context *add_tail(pgo_sample_profile *profile, const pgo_sample_context *original,
                                    unsigned frames, pgo_failure *err)
{
    pgo_sample_context *caller = NULL;
    if (frames > 1 && original->caller) {
        caller = add_tail(profile, original->caller, frames - 1, err);
        if (!caller)
            return NULL;
    }
    return pgo_sample_add_context(profile, caller, original->node.site, original->node.name, err);
}

/* A sum that is still cold is trimmed too, unless it lands on a context that stays anyway. */
static void add_cold_sums(pgo_sample_profile *profile, const pgo_sample_profile *sums,
                          const pgo_sample_trimming *how, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    pgo_sample_list(sums, &list, err);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++) {
        const pgo_sample_context *sum = list.items[i];
        pgo_sample_context *target = add_tail(profile, sum, sum->depth, err);
        if (!target)
            break;
        bool is_trimmed = how->trim && sum->node.total < how->threshold;
        if (!is_trimmed || target->has_samples)
            pgo_sample_combine(profile, pgo_sample_use(target), &sum->node, err);
    }
    free(list.items);
}

/* Cold contexts are summed in a profile of their own, so that no sum is taken for a cold context
 * or makes one look hot while the walk goes on. */
bool pgo_sample_trim(pgo_sample_profile *profile, const pgo_sample_trimming *how, pgo_failure *err)
{
    if (!how->merge && !how->trim)
        return true;
    pgo_sample_contexts list = {0};
    pgo_sample_profile *sums = pgo_sample_new(profile->names, err);
    if (sums && pgo_sample_list(profile, &list, err)) {
        for (size_t i = 0; i < list.count && pgo_ok(err); i++) {
            pgo_sample_context *context = list.items[i];
            if (context->node.total >= how->threshold)
                continue;
            if (how->bases_only && !how->merge && context->caller)
                continue;
            if (how->merge)
                pgo_sample_combine(sums, pgo_sample_use(add_tail(sums, context, how->frames, err)),
                                   &context->node, err);
            pgo_sample_drop(context);
        }
        add_cold_sums(profile, sums, how, err);
    }
    free(list.items);
    pgo_sample_free(sums);
    return pgo_ok(err);
}

static uint64_t subtract(uint64_t a, uint64_t b)
{
    return a - pgo_min(a, b);
}

/* Adds the node's own lines to its function, and then does the same for each inlined callee. A
 * callee leaves a call behind, as frequent as its entry, and the caller's total trades the callee's
 * total for that count. */
static bool flatten_node(pgo_sample_profile *profile, const pgo_sample_node *node, pgo_failure *err)
{
    pgo_sample_context *target = pgo_sample_add_context(profile, NULL, 0, node->name, err);
    if (!target)
        return false;
    pgo_sample_node *flat = &target->node, own = *node;
    if (!target->has_samples) {
        flat->checksum = node->checksum;
        flat->attributes = node->attributes;
    }
    own.checksum = flat->checksum;
    own.callees.count = 0;
    for (uint32_t i = 0; i < node->callees.count; i++) {
        const pgo_sample_node *callee = node->callees.items[i];
        uint64_t calls = pgo_sample_entry_count(callee, false);
        own.total = pgo_add_saturating(subtract(own.total, callee->total), calls);
        if (!pgo_sample_bump(pgo_sample_add_line(profile, flat, callee->site, err), calls))
            return false;
        uint64_t *sum = pgo_sample_add_target(profile, flat, callee->site, callee->name, err);
        if (!pgo_sample_bump(sum, calls))
            return false;
    }
    if (!pgo_sample_combine(profile, pgo_sample_use(target), &own, err))
        return false;
    flat->head = pgo_sample_entry_count(flat, false);
    for (uint32_t i = 0; i < node->callees.count; i++)
        if (!flatten_node(profile, node->callees.items[i], err))
            return false;
    return true;
}

bool pgo_sample_flatten(pgo_sample_profile *profile, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    pgo_sample_list(profile, &list, err);
    free(pgo_sample_detach(profile).items);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++) {
        const pgo_sample_node *node = &list.items[i]->node;
        if (profile->traits.has_contexts)
            pgo_sample_combine(profile, pgo_sample_add_function(profile, node->name, err), node,
                               err);
        else
            flatten_node(profile, node, err);
    }
    free(list.items);
    profile->traits.has_contexts = false;
    return pgo_ok(err);
}

/* A function's own node takes the attributes of the first context to reach it. So that these are
 * LLVM's, siblings are visited in its order: by a number made from the MD5 and the call site. */
typedef struct sibling {
    uint64_t number;
    pgo_sample_context *context;
} sibling;

typedef struct nester {
    pgo_sample_profile *profile;
    bool copy_to_base;
    uint64_t *md5s;            /* by a name's id; 0 until needed */
    PGO_VEC(sibling) siblings; /* a stack, with a run for each open level */
    pgo_failure *err;
} nester;

static int by_number(const void *a, const void *b)
{
    return pgo_compare(((const sibling *)a)->number, ((const sibling *)b)->number);
}

static bool push_sibling(nester *n, pgo_sample_context *context)
{
    const pgo_sample_node *node = &context->node;
    uint64_t *md5 = &n->md5s[node->name->id];
    if (*md5 == 0)
        *md5 = pgo_sample_name_md5(node->name);
    uint64_t site = node->site << 32 | node->site >> 32;
    return PGO_PUSH(&n->siblings, n->err, (sibling){*md5 + 33 * site, context});
}

/* The call is inlined now, so its count leaves the caller's line. */
static void remove_call(pgo_sample_node *caller, const pgo_sample_node *callee)
{
    pgo_sample_line *line = pgo_sample_find_line(caller, callee->site);
    if (!line)
        return;
    pgo_sample_targets here = pgo_sample_targets_at(caller->targets, callee->site);
    uint32_t first = here.count ? (uint32_t)(here.items - caller->targets.items) : 0, i = 0;
    while (i < here.count && here.items[i].name != callee->name)
        i++;
    if (i < here.count) {
        uint64_t calls = pgo_min(line->count, here.items[i].count);
        line->count -= calls;
        caller->total = subtract(caller->total, calls);
        PGO_SAMPLE_REMOVE(&caller->targets, first + i, 1);
        here.count--;
    }
    if (line->count)
        return;
    /* A target needs its line, so any others go with it. */
    if (here.count)
        PGO_SAMPLE_REMOVE(&caller->targets, first, here.count);
    PGO_SAMPLE_REMOVE(&caller->lines, (uint32_t)(line - caller->lines.items), 1);
}

static bool add_to_base(nester *n, const pgo_sample_node *node)
{
    pgo_sample_context *base = pgo_sample_add_context(n->profile, NULL, 0, node->name, n->err);
    if (base && !base->has_samples)
        base->node.attributes = node->attributes;
    return pgo_sample_combine(n->profile, pgo_sample_use(base), node, n->err);
}

static bool inline_into(nester *n, pgo_sample_node *caller, pgo_sample_node *callee)
{
    caller->total = pgo_add_saturating(caller->total, callee->total);
    remove_call(caller, callee);
    pgo_sample_node *known = pgo_sample_find_callee(caller, callee->site, callee->name);
    if (known)
        return pgo_sample_combine(n->profile, known, callee, n->err);
    uint32_t place = pgo_sample_node_place(&caller->callees, callee->site, callee->name);
    return PGO_SAMPLE_INSERT(&caller->callees, place, &n->profile->arena, n->err, callee);
}

static bool place_context(nester *n, pgo_sample_context *context)
{
    if (!context->caller || !context->caller->has_samples)
        return add_to_base(n, &context->node);
    if (n->copy_to_base) {
        if (!add_to_base(n, &context->node))
            return false;
        /* The mark keeps the summary from counting these samples twice. */
        context->node.attributes |= PGO_SAMPLE_COPIED_TO_BASE;
    }
    return inline_into(n, &context->caller->node, &context->node);
}

/* Places the siblings from `first` on. Each comes after the contexts that extend it, so its node
 * has all its inlined callees by the time it moves. */
static bool nest_siblings(nester *n, size_t first)
{
    size_t end = n->siblings.count;
    if (end > first)
        pgo_sort(n->siblings.items + first, end - first, sizeof(sibling), by_number);
    for (size_t at = first; at < end; at++) {
        pgo_sample_context *context = n->siblings.items[at].context;
        for (uint32_t i = 0; i < context->children.count; i++)
            if (!push_sibling(n, pgo_sample_child(context, i)))
                return false;
        if (!nest_siblings(n, end))
            return false;
        if (context->has_samples && !place_context(n, context))
            return false;
    }
    n->siblings.count = first;
    return true;
}

bool pgo_sample_nest(pgo_sample_profile *profile, bool copy_to_base, pgo_failure *err)
{
    nester n = {.profile = profile,
                .copy_to_base = copy_to_base,
                .md5s = PGO_NEW(uint64_t, pgo_sample_name_count(profile->names), err),
                .err = err};
    pgo_sample_contexts roots = pgo_sample_detach(profile);
    for (size_t i = 0; i < roots.count && pgo_ok(err); i++)
        push_sibling(&n, roots.items[i]);
    if (pgo_ok(err))
        nest_siblings(&n, 0);
    free(roots.items);
    free(n.md5s);
    free(n.siblings.items);
    profile->traits.has_contexts = false;
    return pgo_ok(err);
}
