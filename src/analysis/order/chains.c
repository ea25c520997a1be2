#include "analysis/order/chains.h"

#include <math.h>

enum {
    LONGEST_CHAIN = 16384, /* in bytes; past a few pages, a callee is no longer beside its caller */
    MOST_DENSITY_RATIO = 4,
};

/* A function, and if it is the first of a chain, that chain. */
typedef struct chain_link {
    struct chain_link *leader; /* an earlier link of its chain; NULL for the first */
    struct chain_link *next, *last;
    pgo_str name;
    double size, weight;
} chain_link;

typedef struct chain_call {
    chain_link *caller, *callee;
    uint64_t count;
} chain_call;

static double density_of(const chain_link *chain)
{
    return chain->weight / chain->size;
}

static chain_link *chain_of(chain_link *link)
{
    for (; link->leader; link = link->leader)
        if (link->leader->leader)
            link->leader = link->leader->leader;
    return link;
}

static void join(chain_link *first, chain_link *second)
{
    double a = density_of(first), b = density_of(second);
    if (first == second || first->size + second->size > LONGEST_CHAIN)
        return;
    if (fmax(a, b) > MOST_DENSITY_RATIO * fmin(a, b))
        return;
    first->last->next = second;
    first->last = second->last;
    first->size += second->size;
    first->weight += second->weight;
    second->leader = first;
}

static int most_frequent_first(const void *left, const void *right)
{
    const chain_call *a = left, *b = right;
    if (a->count != b->count)
        return pgo_compare(b->count, a->count);
    int order = pgo_str_compare(a->caller->name, b->caller->name);
    return order ? order : pgo_str_compare(a->callee->name, b->callee->name);
}

static bool join_along_calls(const pgo_call_graph *graph, chain_link *links, pgo_failure *err)
{
    size_t count = graph->calls.entries.count;
    chain_call *calls = PGO_NEW(chain_call, count, err);
    if (!calls)
        return false;
    for (size_t i = 0; i < count; i++) {
        pgo_count_entry call = graph->calls.entries.items[i];
        calls[i] = (chain_call){&links[call.a], &links[call.b], call.count};
    }
    pgo_sort(calls, count, sizeof *calls, most_frequent_first);
    for (size_t i = 0; i < count; i++)
        join(chain_of(calls[i].caller), chain_of(calls[i].callee));
    free(calls);
    return true;
}

static int densest_first(const void *left, const void *right)
{
    const chain_link *a = *(chain_link *const *)left, *b = *(chain_link *const *)right;
    if (density_of(a) != density_of(b))
        return density_of(a) > density_of(b) ? -1 : 1;
    return pgo_str_compare(a->name, b->name);
}

bool pgo_order_chains(const pgo_call_graph *graph, pgo_linked_order *order, pgo_failure *err)
{
    chain_link *links = PGO_NEW(chain_link, graph->functions.count, err);
    if (!links)
        return false;
    for (size_t i = 0; i < graph->functions.count; i++) {
        const pgo_linked_function *function = &graph->functions.items[i];
        links[i] = (chain_link){.last = &links[i],
                                .name = function->name,
                                .size = (double)pgo_max(function->size, 1),
                                .weight = (double)function->weight};
    }
    join_along_calls(graph, links, err);

    PGO_VEC(chain_link *) chains = {0};
    for (size_t i = 0; i < graph->functions.count && pgo_ok(err); i++)
        if (!links[i].leader && graph->functions.items[i].has_run)
            (void)PGO_PUSH(&chains, err, &links[i]);
    pgo_sort(chains.items, chains.count, sizeof(chain_link *), densest_first);
    for (size_t i = 0; i < chains.count; i++)
        for (const chain_link *link = chains.items[i]; link && pgo_ok(err); link = link->next)
            (void)PGO_PUSH(order, err, (uint32_t)(link - links));
    free(chains.items);
    free(links);
    return pgo_ok(err);
}
