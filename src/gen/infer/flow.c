/* Each sweep spans the network with the arcs that yield most easily, and takes a step of Newton's
 * method around the cycle that each other arc closes. In such a tree the cycles barely interfere.
 */
#include "gen/infer/flow.h"

#include <math.h>

/* Thousands of branches to one exit make as many long cycles. The steps around cycles are limited
 * for each arc, so that such a function gets a rougher fit in linear time. */
enum { MAX_SWEEPS = 200, MAX_STEPS = 2000 };

/* A sweep that gains less log-likelihood than this, for each arc, is the last. */
static const double least_gain = 1e-5;

typedef struct ranked_arc {
    double stiffness;
    uint32_t arc;
} ranked_arc;

typedef struct tree_node {
    uint32_t set;            /* while the tree is chosen */
    uint32_t degree, arcs;   /* of the tree's arcs at it: their number, and their ids xored */
    uint32_t parent, height; /* once it is rooted, when `arcs` is the one to the parent */
} tree_node;

/* An arc of a cycle, and whether it points along it (1) or against it (-1). */
typedef struct leg {
    pgo_arc *arc;
    double sense;
} leg;

typedef struct solver {
    pgo_arc *arcs;
    size_t arc_count, node_count, chord_count;
    ranked_arc *ranked;
    tree_node *nodes;
    uint32_t *chords; /* the arcs that are not in the tree */
    leg *cycle;
} solver;

static int by_stiffness(const void *left, const void *right)
{
    const ranked_arc *a = left, *b = right;
    if (a->stiffness != b->stiffness)
        return a->stiffness < b->stiffness ? -1 : 1;
    return (a->arc > b->arc) - (a->arc < b->arc);
}

static uint32_t set_of(tree_node *nodes, uint32_t node)
{
    while (nodes[node].set != node)
        node = nodes[node].set = nodes[nodes[node].set].set;
    return node;
}

static void choose_tree(solver *s)
{
    for (uint32_t i = 0; i < s->arc_count; i++)
        s->ranked[i] = (ranked_arc){s->arcs[i].samples / (s->arcs[i].flow * s->arcs[i].flow), i};
    pgo_sort(s->ranked, s->arc_count, sizeof *s->ranked, by_stiffness);
    for (uint32_t i = 0; i < s->node_count; i++)
        s->nodes[i] = (tree_node){.set = i};
    s->chord_count = 0;
    for (size_t i = 0; i < s->arc_count; i++) {
        uint32_t id = s->ranked[i].arc, ends[] = {s->arcs[id].from, s->arcs[id].to};
        uint32_t a = set_of(s->nodes, ends[0]), b = set_of(s->nodes, ends[1]);
        if (a == b) {
            s->chords[s->chord_count++] = id;
            continue;
        }
        s->nodes[a].set = b;
        for (size_t end = 0; end < 2; end++) {
            s->nodes[ends[end]].degree++;
            s->nodes[ends[end]].arcs ^= id;
        }
    }
}

/* Plucks leaves until one node is left. A parent is plucked after its children, so is higher. */
static void root_tree(solver *s)
{
    uint32_t height = 0;
    for (uint32_t i = 0; i < s->node_count; i++) {
        for (uint32_t leaf = i; s->nodes[leaf].degree == 1; leaf = s->nodes[leaf].parent) {
            tree_node *node = &s->nodes[leaf];
            const pgo_arc *arc = &s->arcs[node->arcs];
            node->parent = arc->from ^ arc->to ^ leaf;
            node->height = height++;
            node->degree = 0;
            s->nodes[node->parent].degree--;
            s->nodes[node->parent].arcs ^= node->arcs;
            s->nodes[node->parent].height = UINT32_MAX;
        }
    }
}

static size_t trace_cycle(const solver *s, pgo_arc *chord)
{
    size_t length = 0;
    s->cycle[length++] = (leg){chord, 1};
    for (uint32_t ahead = chord->to, behind = chord->from; ahead != behind;) {
        bool goes_on = s->nodes[ahead].height < s->nodes[behind].height;
        uint32_t *end = goes_on ? &ahead : &behind;
        pgo_arc *arc = &s->arcs[s->nodes[*end].arcs];
        s->cycle[length++] = (leg){arc, (arc->from == *end) == goes_on ? 1 : -1};
        *end = s->nodes[*end].parent;
    }
    return length;
}

/* Returns about twice the gain that the cycle offered. */
static double improve(const leg *cycle, size_t length)
{
    const double max_taken = 0.7; /* of an arc's flow, in one step */
    double slope = 0, curvature = 0, lowest = -INFINITY, highest = INFINITY;
    for (const leg *at = cycle; at < cycle + length; at++) {
        double flow = at->arc->flow, inverse = 1 / flow, pull = at->arc->samples * inverse;
        slope += at->sense * (at->arc->cost - pull);
        curvature += pull * inverse;
        if (at->sense > 0 && -flow > lowest)
            lowest = -flow;
        if (at->sense < 0 && flow < highest)
            highest = flow;
    }
    double step = fmax(max_taken * lowest, fmin(max_taken * highest, -slope / curvature));
    for (const leg *at = cycle; at < cycle + length; at++)
        at->arc->flow += at->sense * step;
    return -slope * step;
}

bool pgo_network_solve(pgo_network *network, pgo_failure *err)
{
    size_t arcs = network->arcs.count, nodes = network->node_count;
    solver s = {network->arcs.items,
                arcs,
                nodes,
                .ranked = PGO_NEW(ranked_arc, arcs, err),
                .nodes = PGO_NEW(tree_node, nodes, err),
                .chords = PGO_NEW(uint32_t, arcs, err),
                .cycle = PGO_NEW(leg, nodes + 1, err)};
    bool has_memory = s.ranked && s.nodes && s.chords && s.cycle;
    double gain = INFINITY;
    size_t steps = 0;
    for (int sweep = 0; has_memory && sweep < MAX_SWEEPS && gain > least_gain * (double)arcs;
         sweep++) {
        choose_tree(&s);
        root_tree(&s);
        gain = 0;
        for (size_t i = 0; i < s.chord_count && steps < MAX_STEPS * arcs; i++) {
            size_t length = trace_cycle(&s, &s.arcs[s.chords[i]]);
            gain += improve(s.cycle, length);
            steps += length;
        }
    }
    free(s.ranked);
    free(s.nodes);
    free(s.chords);
    free(s.cycle);
    return pgo_ok(err);
}
