/* Test vectors are numbered as in Ball and Larus's path profiling, but from the front. The paths
 * that reach a condition have the numbers from 0 up, and each edge into it takes the next block of
 * those. The edges that end the decision divide all numbers in the same way, widest first.
 *
 * The instrumented code adds the same offsets as it goes, so the order of the edges is part of the
 * format: conditions in breadth-first topological order, and false before true. */
#include "coverage/mapping/decision.h"

#include "base/alloc.h"

typedef struct last_edge {
    uint32_t paths, order;
    uint32_t *offset;
} last_edge;

typedef struct graph {
    pgo_cov_condition *conditions;
    uint32_t count;
    uint32_t *index_of_id; /* plus 1 */
    uint32_t *edges_due;   /* into each condition, and not yet numbered */
    uint32_t *queue;
    last_edge *last_edges;
} graph;

static bool resolve_ids(graph *g)
{
    for (uint32_t i = 0; i < g->count; i++) {
        uint32_t id = g->conditions[i].id;
        if (id >= g->count || g->index_of_id[id])
            return false;
        g->index_of_id[id] = i + 1;
    }
    for (uint32_t i = 0; i < 2 * g->count; i++) {
        int32_t *next = &g->conditions[i / 2].next[i % 2];
        if (*next == PGO_COV_DECIDED)
            continue;
        if (*next == 0 || (uint32_t)*next >= g->count)
            return false;
        *next = (int32_t)g->index_of_id[*next] - 1;
        g->edges_due[*next]++;
    }
    return true;
}

static int widest_first(const void *a, const void *b)
{
    const last_edge *x = a, *y = b;
    return x->paths != y->paths ? pgo_compare(y->paths, x->paths) : pgo_compare(x->order, y->order);
}

/* Gives an edge the next `paths` numbers of `*taken`. */
static bool take_numbers(uint32_t *taken, uint32_t paths, uint32_t *offset)
{
    *offset = *taken;
    *taken += paths;
    return *taken <= INT32_MAX;
}

static bool number_edges(graph *g, pgo_cov_decision *decision)
{
    uint32_t queued = 1, last_count = 0;
    g->queue[0] = 0;
    g->conditions[0].paths = 1;
    for (uint32_t i = 0; i < 2 * queued; i++) {
        pgo_cov_condition *from = &g->conditions[g->queue[i / 2]];
        int32_t next = from->next[i % 2];
        uint32_t *offset = &from->offsets[i % 2];
        if (next == PGO_COV_DECIDED) {
            g->last_edges[last_count++] = (last_edge){from->paths, i, offset};
            continue;
        }
        if (!take_numbers(&g->conditions[next].paths, from->paths, offset))
            return false;
        if (--g->edges_due[next] == 0)
            g->queue[queued++] = (uint32_t)next;
    }
    pgo_sort(g->last_edges, last_count, sizeof *g->last_edges, widest_first);
    for (const last_edge *edge = g->last_edges; edge < g->last_edges + last_count; edge++)
        if (!take_numbers(&decision->vector_count, edge->paths, edge->offset))
            return false;
    return queued == g->count;
}

static int first_then_by_branch(const void *a, const void *b)
{
    const pgo_cov_condition *x = a, *y = b;
    if ((x->id == 0) != (y->id == 0))
        return x->id == 0 ? -1 : 1;
    return pgo_compare(x->branch, y->branch);
}

bool pgo_cov_link_decision(pgo_cov_decision *decision, pgo_cov_condition *conditions,
                           pgo_failure *err)
{
    size_t count = decision->condition_count;
    pgo_sort(conditions, count, sizeof *conditions, first_then_by_branch);
    uint32_t *numbers = PGO_NEW(uint32_t, 3 * count, err);
    last_edge *last_edges = PGO_NEW(last_edge, 2 * count, err);
    bool is_sound = false;
    if (numbers && last_edges) {
        graph g = {conditions,      decision->condition_count, numbers,
                   numbers + count, numbers + 2 * count,       last_edges};
        is_sound = resolve_ids(&g) && number_edges(&g, decision);
    }
    decision->conditions = conditions;
    free(numbers);
    free(last_edges);
    return is_sound;
}

static uint64_t last_branch(const pgo_cov_decision *decision)
{
    return pgo_max(decision->conditions[0].branch,
                   decision->conditions[decision->condition_count - 1].branch);
}

static int by_last_branch(const void *a, const void *b)
{
    return pgo_compare(last_branch(a), last_branch(b));
}

void pgo_cov_sort_decisions(pgo_cov_decision *decisions, size_t count)
{
    pgo_sort(decisions, count, sizeof *decisions, by_last_branch);
}
