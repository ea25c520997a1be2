#include "gen/symbolize/unrolled_calls.h"

#include "gen/preinline/call_order.h"
#include "sample/summary.h"

#include <math.h>

typedef struct covering {
    const pgo_unrolled_calls *unrolled;
    pgo_sample_profile *profile;
    uint64_t hot;
    double *excess; /* for each function: how far the claims of its hot calls exceed those calls */
    pgo_failure *err;
} covering;

bool pgo_unrolled_calls_add(pgo_unrolled_calls *calls, const pgo_sample_node *node, pgo_location at,
                            uint32_t copies, pgo_failure *err)
{
    if (!node || copies == 1)
        return true;
    uint32_t number = pgo_count_table_add(&calls->copies, 0, (uintptr_t)node, at, 0, err);
    if (!number)
        return false;
    pgo_count_entry *entry = pgo_count_table_at(&calls->copies, number);
    entry->count = pgo_max(entry->count, copies);
    return true;
}

/* One more than the function's place among the roots; 0 if it has none. */
static uint32_t number_of(const covering *self, const pgo_sample_name *name)
{
    const uint64_t *number = pgo_map_find(&self->profile->root_of_name, name->id);
    return number ? (uint32_t)*number : 0;
}

static void list_calls(const covering *self, uint32_t caller, const pgo_sample_node *node,
                       pgo_count_table *calls)
{
    for (uint32_t i = 0; i < node->targets.count; i++) {
        uint32_t callee = number_of(self, node->targets.items[i].name);
        if (callee)
            pgo_count_table_add(calls, caller, callee - 1, 0, node->targets.items[i].count,
                                self->err);
    }
    for (uint32_t i = 0; i < node->callees.count; i++)
        list_calls(self, caller, node->callees.items[i], calls);
}

static uint32_t *callers_first(const covering *self)
{
    const pgo_sample_contexts *roots = &self->profile->roots;
    pgo_count_table calls = {0};
    for (uint32_t i = 0; i < roots->count; i++)
        list_calls(self, i, &roots->items[i]->node, &calls);
    uint32_t *order = NULL;
    if (pgo_count_table_sort(&calls, self->err))
        order = pgo_call_order(&calls, (uint32_t)roots->count, 0, true, self->err);
    pgo_count_table_free(&calls);
    return order;
}

/* The most that Clang may infer for a call. No copy of it ran more often than all together, so a
 * line above that times the copies is in an inner loop. Any other may be the call's neighbour. */
static uint64_t claim_of(const covering *self, const pgo_sample_node *node, pgo_sample_target call)
{
    const pgo_count_table *table = &self->unrolled->copies;
    uint32_t number = pgo_count_table_find(table, 0, (uintptr_t)node, call.at);
    if (!number)
        return call.count;
    uint64_t limit = pgo_mul_saturating(call.count, pgo_count_table_at(table, number)->count);
    uint64_t claim = call.count;
    for (uint32_t i = 0; i < node->lines.count; i++)
        if (node->lines.items[i].count <= limit)
            claim = pgo_max(claim, node->lines.items[i].count);
    return claim;
}

static uint64_t scaled(uint64_t count, double factor)
{
    return pgo_max(count, (uint64_t)fmin(round((double)count * factor), 0x1p62));
}

/* `factor` is what the node's counts are about to be raised by. */
static void pass_claims_on(covering *self, const pgo_sample_node *node, double factor)
{
    for (uint32_t i = 0; i < node->targets.count; i++) {
        pgo_sample_target call = node->targets.items[i];
        uint32_t callee = number_of(self, call.name);
        /* A function that has no other call may well be used up. */
        if (!callee || call.count >= self->profile->roots.items[callee - 1]->node.head)
            continue;
        uint64_t claim = scaled(claim_of(self, node, call), factor);
        if (claim >= self->hot)
            self->excess[callee - 1] += (double)(claim - call.count);
    }
    for (uint32_t i = 0; i < node->callees.count; i++)
        pass_claims_on(self, node->callees.items[i], factor);
}

static void scale_node(pgo_sample_node *node, double factor)
{
    node->total = scaled(node->total, factor);
    node->head = scaled(node->head, factor);
    for (uint32_t i = 0; i < node->lines.count; i++)
        node->lines.items[i].count = scaled(node->lines.items[i].count, factor);
    for (uint32_t i = 0; i < node->targets.count; i++)
        node->targets.items[i].count = scaled(node->targets.items[i].count, factor);
    for (uint32_t i = 0; i < node->callees.count; i++)
        scale_node(node->callees.items[i], factor);
}

/* Clang infers a function's entries from its first lines, and those may have fewer samples than the
 * calls. A first line far below them is not at the entry. */
static double factor_for(const pgo_sample_node *node, double excess)
{
    if (excess == 0)
        return 1;
    uint64_t first = pgo_max(pgo_sample_entry_count(node, false), node->head / 4);
    return ((double)node->head + excess) / (double)pgo_max(pgo_min(first, node->head), 1);
}

/* A raised function claims more of its own callees, so callers go first. What a recursive call
 * claims comes too late, and is dropped. */
bool pgo_unrolled_calls_cover(const pgo_unrolled_calls *calls, pgo_sample_profile *profile,
                              pgo_failure *err)
{
    if (!calls->copies.entries.count)
        return true;
    pgo_sample_summary summary = {0};
    pgo_sample_summarize(profile, PGO_SAMPLE_GROUP_CONTEXTS, &summary, err);
    /* The compiler's threshold, which no option of ours moves. */
    uint64_t hot = pgo_sample_threshold_count(&summary, (pgo_threshold){PGO_HOT_CUTOFF});
    covering self = {calls, profile, hot, PGO_NEW(double, profile->roots.count, err), err};
    free(summary.entries.items);
    uint32_t *order = callers_first(&self);
    for (size_t i = 0; i < profile->roots.count && pgo_ok(err); i++) {
        pgo_sample_node *node = &profile->roots.items[order[i]]->node;
        double factor = factor_for(node, self.excess[order[i]]);
        pass_claims_on(&self, node, factor);
        if (factor > 1)
            scale_node(node, factor);
    }
    free(order);
    free(self.excess);
    return pgo_ok(err);
}
