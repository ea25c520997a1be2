#include "sample/settle.h"

#include "sample/combine.h"
#include "sample/list.h"

typedef struct settler {
    pgo_sample_profile *profile;
    pgo_error *err;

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
        best = beats(rival, best) ? rival : best;
    for (pgo_sample_node *rival = node, *next; rival; rival = next) {
        next = pgo_sample_rival(rival);
        if (next)
            rival->extras->rival = NULL;
        if (!rival->checksum)
            unknown = rival;
        else if (rival != best && (!second || beats(rival, second)))
            second = rival;
    }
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
                       const pgo_observer *observer, pgo_error *err)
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
