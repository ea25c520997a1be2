/* A first circulation: each arc's unit of flow comes from node 0 along one search tree, and returns
 * to it along another. */
#include "gen/infer/flow.h"

#define NO_ARC UINT32_MAX

typedef struct visit {
    uint32_t first_arc; /* of those that leave it, in the search's direction */
    uint32_t tree_arc;  /* by which it was reached */
    bool is_reached;
    double demand;
} visit;

typedef struct search {
    pgo_network *network;
    bool is_backward;
    visit *nodes;
    uint32_t *next_arc, *order;
    size_t reached;
} search;

static uint32_t tail_of(const search *s, const pgo_arc *arc)
{
    return s->is_backward ? arc->to : arc->from;
}

static uint32_t head_of(const search *s, const pgo_arc *arc)
{
    return s->is_backward ? arc->from : arc->to;
}

static void reach(search *s, uint32_t node, uint32_t arc)
{
    s->nodes[node].is_reached = true;
    s->nodes[node].tree_arc = arc;
    s->order[s->reached++] = node;
}

/* Breadth first. */
static void spread(search *s, uint32_t start, uint32_t arc)
{
    size_t done = s->reached;
    for (reach(s, start, arc); done < s->reached; done++) {
        for (arc = s->nodes[s->order[done]].first_arc; arc != NO_ARC; arc = s->next_arc[arc]) {
            uint32_t node = head_of(s, &s->network->arcs.items[arc]);
            if (!s->nodes[node].is_reached)
                reach(s, node, arc);
        }
    }
}

/* A node that the search does not reach gets a new arc from node 0, or to it. */
static bool grow_tree(search *s, pgo_arc prototype, pgo_failure *err)
{
    pgo_network *network = s->network;
    uint32_t count = network->node_count;
    s->nodes = PGO_NEW(visit, count, err);
    s->order = PGO_NEW(uint32_t, count, err);
    s->next_arc = PGO_NEW(uint32_t, network->arcs.count, err);
    if (!s->nodes || !s->order || !s->next_arc)
        return false;
    for (uint32_t node = 0; node < count; node++)
        s->nodes[node].first_arc = NO_ARC;
    for (uint32_t arc = 0; arc < network->arcs.count; arc++) {
        visit *tail = &s->nodes[tail_of(s, &network->arcs.items[arc])];
        s->next_arc[arc] = tail->first_arc;
        tail->first_arc = arc;
    }
    spread(s, 0, NO_ARC);
    for (uint32_t i = 1; i < count; i++) {
        uint32_t node = s->is_backward ? count - i : i;
        if (s->nodes[node].is_reached)
            continue;
        pgo_arc added = prototype;
        if (s->is_backward)
            added.from = node;
        else
            added.to = node;
        if (!PGO_PUSH(&network->arcs, err, added))
            return false;
        spread(s, node, (uint32_t)network->arcs.count - 1);
    }
    return true;
}

/* Each node needs a unit for each arc that leaves it. Children pass their needs to their parents.
 */
static void route(search *s, double unit)
{
    pgo_arc *arcs = s->network->arcs.items;
    for (size_t i = 0; i < s->network->arcs.count; i++)
        s->nodes[tail_of(s, &arcs[i])].demand += unit;
    for (size_t i = s->reached; --i;) {
        const visit *node = &s->nodes[s->order[i]];
        arcs[node->tree_arc].flow += node->demand;
        s->nodes[tail_of(s, &arcs[node->tree_arc])].demand += node->demand;
    }
}

bool pgo_network_connect(pgo_network *network, pgo_arc prototype, pgo_failure *err)
{
    search searches[] = {{network, false}, {network, true}};
    if (grow_tree(&searches[0], prototype, err) && grow_tree(&searches[1], prototype, err)) {
        double unit = 1 / (double)(network->arcs.count + 1);
        for (size_t i = 0; i < network->arcs.count; i++)
            network->arcs.items[i].flow = unit;
        route(&searches[0], unit);
        route(&searches[1], unit);
    }
    for (size_t i = 0; i < PGO_COUNT(searches); i++) {
        free(searches[i].nodes);
        free(searches[i].next_arc);
        free(searches[i].order);
    }
    return pgo_ok(err);
}
