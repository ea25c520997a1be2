/* Inputs from different builds may give a function different checksums. Summing keeps a node for
 * each, linked as rivals, so that it never has to choose. Here the one with the most samples wins,
 * which does not depend on the order of the inputs, and samples with no checksum are added to it.
 */
#include "merge/sample/settle.h"

#include "sample/combine.h"
#include "sample/list.h"

typedef struct settler {
    pgo_sample_profile *profile;
    pgo_failure *err;
    pgo_rivals *rivals; /* or NULL */

    /* The first of each that the function at hand has; the name is NULL if there is none. */
    pgo_sample_node overflowed, loser, winner;
} settler;

/* A checksum of 0 is an unknown one, which beats none and agrees with all. */
static bool beats(const pgo_sample_node *a, const pgo_sample_node *b)
{
    if (!a->checksum || !b->checksum)
        return a->checksum != 0;
    return a->total != b->total ? a->total > b->total : a->checksum > b->checksum;
}

static bool settle(settler *s, pgo_sample_node *node);

static bool choose(settler *s, pgo_sample_node *node)
{
    pgo_sample_node *best = node, *second = NULL, *unknown = NULL;
    for (pgo_sample_node *rival = node; rival; rival = pgo_sample_rival(rival))
        if (beats(rival, best))
            best = rival;
    for (pgo_sample_node *rival = node, *next; rival; rival = next) {
        next = pgo_sample_rival(rival);
        if (next)
            rival->extras->rival = NULL;
        if (!rival->checksum)
            unknown = rival;
        else if (rival != best && (!second || beats(rival, second)))
            second = rival;
    }
    if (second && s->rivals && !pgo_map_insert(&s->rivals->marked, node->name->id, s->err))
        return false;
    if (second && !s->loser.name) {
        s->loser = *second;
        s->winner = *best;
    }
    if (unknown) {
        pgo_sample_pooling pooling = {&s->profile->arena, 1, 0, false, s->err};
        unknown->checksum = best->checksum;
        if (!settle(s, unknown) || !pgo_sample_pool(&pooling, best, false, unknown))
            return false;
    }
    *node = *best;
    return true;
}

static bool settle(settler *s, pgo_sample_node *node)
{
    if (pgo_sample_rival(node) && !choose(s, node))
        return false;
    if (node->extras && node->extras->overflowed && !s->overflowed.name)
        s->overflowed = *node;
    for (uint32_t i = 0; i < node->callees.count; i++)
        if (!settle(s, node->callees.items[i]))
            return false;
    return true;
}

static void warn(const settler *s, const char *function, const pgo_input *inputs,
                 const pgo_observer *observer)
{
    if (s->overflowed.name)
        pgo_warn(observer, "%s: %s: Counter overflow", inputs[s->overflowed.origin].path, function);
    if (s->loser.name)
        pgo_warn(observer,
                 "%s: %s: Function hash mismatch: %.600s has checksum %" PRIu64
                 " there and %" PRIu64
                 " in %s, whose samples are kept; merge profiles of one build",
                 inputs[s->loser.origin].path, function, s->loser.name->text, s->loser.checksum,
                 s->winner.checksum, inputs[s->winner.origin].path);
}

bool pgo_sample_settle(pgo_sample_profile *profile, const pgo_input *inputs,
                       const pgo_observer *observer, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    pgo_buffer name = {.err = err};
    pgo_sample_list(profile, &list, err);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++) {
        settler s = {profile, err};
        if (settle(&s, &list.items[i]->node) && (s.overflowed.name || s.loser.name)) {
            name.size = 0;
            pgo_put_context(&name, list.items[i], false);
            warn(&s, pgo_buffer_text(&name).data, inputs, observer);
        }
    }
    pgo_buffer_free(&name);
    free(list.items);
    return pgo_ok(err);
}

bool pgo_sample_settle_losslessly(pgo_sample_profile *profile, pgo_rivals *rivals, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    settler s = {profile, err, rivals};
    pgo_sample_list(profile, &list, err);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++)
        settle(&s, &list.items[i]->node);
    if (s.overflowed.name && rivals->marked.count == 0)
        pgo_fail_overflow(s.overflowed.name->text, err);
    free(list.items);
    return pgo_ok(err);
}

typedef struct bidder {
    pgo_rivals *rivals;
    uint32_t input;
    uint64_t weight;
    pgo_failure *err;
} bidder;

/* A place is a hash of the calls that lead to a node. */
static uint64_t place_below(uint64_t caller, const pgo_sample_node *node)
{
    return pgo_hash_pair(pgo_hash_pair(caller, node->site), node->name->hash);
}

static void bid_for_node(const bidder *b, const pgo_sample_node *node, uint64_t place)
{
    if (node->checksum && pgo_map_find(&b->rivals->marked, node->name->id)) {
        pgo_bid bid = {.place = place,
                       .variant = node->checksum,
                       .count = pgo_mul_saturating(node->total, b->weight),
                       .room = 1,
                       .input = b->input,
                       .function = node->name->text};
        pgo_rivals_bid(b->rivals, &bid, b->err);
    }
    /* The complement keeps an inlined callee apart from the context of the same call. */
    for (uint32_t i = 0; i < node->callees.count; i++)
        bid_for_node(b, node->callees.items[i], place_below(~place, node->callees.items[i]));
}

static void bid_for_context(const bidder *b, const pgo_sample_context *context, uint64_t caller)
{
    uint64_t place = place_below(caller, &context->node);
    if (context->has_samples)
        bid_for_node(b, &context->node, place);
    for (uint32_t i = 0; i < context->children.count; i++)
        bid_for_context(b, pgo_sample_child(context, i), place);
}

bool pgo_sample_bid(const pgo_sample_profile *profile, uint32_t input, uint64_t weight,
                    pgo_rivals *rivals, pgo_failure *err)
{
    const bidder b = {rivals, input, weight, err};
    for (size_t i = 0; i < profile->roots.count; i++)
        bid_for_context(&b, profile->roots.items[i], 0);
    return pgo_ok(err);
}
