/* Go inlines every call that is hot in the profile, if the callee is not too large. Two changes to
 * the counted edges make that pay.
 *
 * Calls of a function that loops for long are left out. Inlining saves a dozen instructions for
 * each call, and the caller's live values cost the loop a few in each turn.
 *
 * Nested calls are added. Once Go has inlined B into A, it looks B's calls up as A's own: by A's
 * name, and the distance from A's first line to their lines in B. No profile of stacks has such
 * edges, so inlining would stop after one level. So each hot path A, B, ..., Y, Z gives A an edge
 * to Z, at the line where Y calls Z. Its weight assumes that a function does the same for all of
 * its callers. The paths of one length then weigh no more than all edges together, which bounds
 * their number. The compiler's budget still holds, as it counts B's hot callees in the cost of B.
 */
#include "gen/go/calls.h"

#include "base/map.h"
#include "sample/model.h"

enum { MOST_TURNS = 8 }; /* for each call */
/* Of all weight is in the edges that are hot enough to nest. Go itself inlines up to 99. */
enum { HOT_PERCENT = 95 };
enum { LONGEST_PATH = 6 };

typedef struct planner {
    pgo_go_calls *calls;
    pgo_count_table direct; /* the counted edges that are kept, sorted */
    pgo_map entries;        /* a function -> its entries, and at least the weight of its edges */
    uint64_t least_hot;
    uint32_t path[LONGEST_PATH];
    pgo_failure *err;
} planner;

static int by_falling_count(const void *a, const void *b)
{
    return pgo_compare(((const pgo_count_entry *)b)->count, ((const pgo_count_entry *)a)->count);
}

/* Reorders the edges. */
static uint64_t least_hot_weight(pgo_count_entry *edges, size_t count)
{
    double total = 0, sum = 0;
    pgo_sort(edges, count, sizeof *edges, by_falling_count);
    for (size_t i = 0; i < count; i++)
        total += (double)edges[i].count;
    for (size_t i = 0; i < count; i++) {
        sum += (double)edges[i].count;
        if (sum * 100 > total * HOT_PERCENT)
            return edges[i].count;
    }
    return 0;
}

static bool is_on_path(const planner *self, size_t length, uint64_t function)
{
    for (size_t i = 0; i < length; i++)
        if (self->path[i] == function)
            return true;
    return false;
}

/* `weight` is how often the path leads to `callee`. */
static void extend(planner *self, size_t length, uint32_t callee, uint64_t weight)
{
    if (length == LONGEST_PATH || is_on_path(self, length, callee))
        return;
    self->path[length] = callee;
    double share = (double)weight / (double)*pgo_map_find(&self->entries, callee);
    pgo_count_slice own = pgo_count_table_owned_by(&self->direct, self->path[0]);
    pgo_count_slice edges = pgo_count_table_owned_by(&self->direct, callee);
    for (size_t i = 0; i < edges.count && pgo_ok(self->err); i++) {
        pgo_count_entry edge = edges.items[i];
        uint64_t count = share < 1 ? (uint64_t)(share * (double)edge.count) : edge.count;
        if (count < self->least_hot)
            continue;
        /* On a line where A has a call of its own, it could pass for that one's target. */
        if (!pgo_count_table_with(own, edge.a).count)
            pgo_count_table_add(&self->calls->edges, self->path[0], edge.a, edge.b, count,
                                self->err);
        extend(self, length + 1, (uint32_t)edge.b, count);
    }
}

static uint64_t count_in(const pgo_map *map, uint64_t function)
{
    const uint64_t *count = pgo_map_find(map, function);
    return count ? *count : 0;
}

static void keep_calls_of_short_functions(planner *self)
{
    pgo_count_table counted = self->calls->edges;
    self->calls->edges = (pgo_count_table){0};
    for (size_t i = 0; i < counted.entries.count; i++) {
        pgo_count_entry edge = counted.entries.items[i];
        pgo_sample_bump(pgo_map_insert(&self->entries, edge.b, self->err), edge.count);
    }
    for (size_t i = 0; i < counted.entries.count && pgo_ok(self->err); i++) {
        pgo_count_entry edge = counted.entries.items[i];
        uint64_t *entries = pgo_map_find(&self->entries, edge.b);
        *entries = pgo_max(*entries, count_in(&self->calls->entries, edge.b));
        if (count_in(&self->calls->turns, edge.b) / MOST_TURNS > *entries)
            continue;
        pgo_count_table_add(&self->calls->edges, edge.owner, edge.a, edge.b, edge.count, self->err);
        pgo_count_table_add(&self->direct, edge.owner, edge.a, edge.b, edge.count, self->err);
    }
    pgo_count_table_free(&counted);
}

bool pgo_go_plan_inlining(pgo_go_calls *calls, pgo_failure *err)
{
    planner self = {calls, .err = err};
    keep_calls_of_short_functions(&self);
    size_t count = self.direct.entries.count;
    if (count && pgo_ok(err)) {
        self.least_hot = least_hot_weight(self.direct.entries.items, count);
        pgo_count_table_sort(&self.direct, err);
    }
    for (size_t i = 0; i < count && pgo_ok(err); i++) {
        pgo_count_entry edge = self.direct.entries.items[i];
        self.path[0] = edge.owner;
        if (edge.count >= self.least_hot)
            extend(&self, 1, (uint32_t)edge.b, edge.count);
    }
    pgo_count_table_free(&self.direct);
    pgo_map_free(&self.entries);
    return pgo_ok(err);
}
