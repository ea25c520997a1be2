/* One network for the whole program would be too large to solve, so each function has its own, and
 * they are made to agree at the calls:
 *
 * 1. Each function is fitted to its own samples.
 * 2. Callees first, each function is fitted again with its callees' entry counts as weak estimates
 * of its calls. A block without samples can so be known to run by what it calls.
 * 3. Callers first, each is fitted again with the sum of its calls as a strong estimate of its
 * entry count. By then the callers have used the callee's evidence, so theirs is the better figure.
 */
#include "gen/infer/infer.h"

#include "base/workers.h"
#include "gen/infer/fit.h"
#include "perf/samples.h"

#include <math.h>

/* In samples: the greatest weight of an estimate from a callee, and that of one from the callers.
 */
static const double callee_confidence = 20, caller_confidence = 1e5;

/* The entry of a function. */
typedef struct entry_point {
    uint32_t function;
    double calls;               /* the flow of all direct calls to it */
    double counted_calls;       /* what of it has been given counts so far */
    bool has_only_direct_calls; /* those seem to be all */
    /* By the function's own fit: the flow that enters, and how many samples bear on it. */
    double flow, evidence;
} entry_point;

typedef struct inference {
    const pgo_program *program;
    const pgo_hits *hits;
    PGO_VEC(uint32_t) functions; /* those that were hit, then those that they call */
    pgo_map is_listed;
    pgo_graph *graphs;
    size_t built;
    PGO_VEC(entry_point) entry_points;
    pgo_map entry_by_address;
    uint32_t *order; /* callees first */
    PGO_VEC(pgo_flow_estimate) estimates;
    pgo_failure *err;
} inference;

static bool list_function_at(inference *self, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(&self->program->functions, address);
    if (!part || pgo_map_find(&self->is_listed, part->function))
        return true;
    if (!pgo_map_insert(&self->is_listed, part->function, self->err))
        return false;
    return PGO_PUSH(&self->functions, self->err, part->function);
}

static bool fit_alone(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    inference *self = context;
    size_t i = self->built + task;
    const pgo_binary_function *function =
        &self->program->functions.functions[self->functions.items[i]];
    if (!pgo_graph_build(&self->graphs[i], self->program, function, self->hits, err))
        return false;
    return pgo_fit_samples(&self->graphs[i], err);
}

static bool fit_listed(inference *self, unsigned threads)
{
    size_t count = self->functions.count - self->built;
    if (count)
        pgo_sort(self->functions.items + self->built, count, sizeof(uint32_t), pgo_order_u32);
    pgo_parallel(threads, count, fit_alone, self, self->err);
    self->built += count;
    return pgo_ok(self->err);
}

/* A callee without samples matters too: it shows that its callers seldom call it. */
static bool fit_all_alone(inference *self, unsigned threads)
{
    size_t position = 0;
    for (const pgo_map_entry *hit; (hit = pgo_map_next(&self->hits->weights, &position));)
        if (!list_function_at(self, hit->key))
            return false;
    if (!fit_listed(self, threads))
        return false;
    for (const pgo_graph *graph = self->graphs; graph < self->graphs + self->built; graph++)
        for (size_t i = 0; i < graph->calls.count; i++)
            if (!list_function_at(self, graph->calls.items[i].to))
                return false;
    return fit_listed(self, threads);
}

static entry_point *entry_point_at(const inference *self, uint64_t address)
{
    const uint64_t *place = pgo_map_find(&self->entry_by_address, address);
    return place ? &self->entry_points.items[*place] : NULL;
}

static void update_entry_points(inference *self, const pgo_graph *graph)
{
    for (const pgo_call_edge *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++) {
        entry_point *point = entry_point_at(self, entry->to);
        point->flow = pgo_flow_of(graph, entry);
        point->evidence = pgo_entry_evidence(graph, entry);
    }
}

/* Adds the graph's calls to their entry points, or with a `sign` of -1 takes them back. */
static void count_calls(inference *self, const pgo_graph *graph, double sign)
{
    for (size_t i = 0; i < graph->calls.count; i++) {
        entry_point *point = entry_point_at(self, graph->calls.items[i].to);
        if (point)
            point->calls =
                fmax(point->calls + sign * pgo_flow_of(graph, &graph->calls.items[i]), 1e-12);
    }
}

static bool find_entry_points(inference *self)
{
    for (uint32_t i = 0; i < self->built; i++) {
        for (size_t e = 0; e < self->graphs[i].entries.count; e++) {
            uint64_t *place = pgo_map_insert(&self->entry_by_address,
                                             self->graphs[i].entries.items[e].to, self->err);
            if (!place || !PGO_PUSH(&self->entry_points, self->err, (entry_point){i}))
                return false;
            *place = self->entry_points.count - 1;
        }
        update_entry_points(self, &self->graphs[i]);
    }
    for (size_t i = 0; i < self->built; i++)
        count_calls(self, &self->graphs[i], 1);
    /* One that is entered far more often than it is called has indirect callers too. */
    for (entry_point *point = self->entry_points.items;
         point < self->entry_points.items + self->entry_points.count; point++)
        point->has_only_direct_calls = point->calls > 0 && point->flow < 4 * point->calls + 1;
    return true;
}

/* Depth first, in post-order. `progress` is 0 for a function not yet seen, else 1 + the calls
 * followed. */
static void order_from(inference *self, uint32_t root, size_t *progress, uint32_t *path,
                       size_t *done)
{
    size_t depth = 0;
    path[depth++] = root;
    progress[root] = 1;
    while (depth) {
        uint32_t function = path[depth - 1];
        const pgo_graph *graph = &self->graphs[function];
        size_t call = progress[function]++ - 1;
        if (call == graph->calls.count) {
            self->order[(*done)++] = function;
            depth--;
            continue;
        }
        const entry_point *callee = entry_point_at(self, graph->calls.items[call].to);
        if (callee && !progress[callee->function]) {
            path[depth++] = callee->function;
            progress[callee->function] = 1;
        }
    }
}

static bool order_functions(inference *self)
{
    size_t *progress = PGO_NEW(size_t, self->built, self->err), done = 0;
    uint32_t *path = PGO_NEW(uint32_t, self->built, self->err);
    self->order = PGO_NEW(uint32_t, self->built, self->err);
    if (progress && path && self->order)
        for (uint32_t root = 0; root < self->built; root++)
            if (!progress[root])
                order_from(self, root, progress, path, &done);
    free(progress);
    free(path);
    return pgo_ok(self->err);
}

/* A callee's evidence is shared among its callers by their flows. */
static bool estimate_from_callees(inference *self, const pgo_graph *graph)
{
    for (const pgo_call_edge *call = graph->calls.items;
         call < graph->calls.items + graph->calls.count; call++) {
        const entry_point *point = entry_point_at(self, call->to);
        if (!point || !point->has_only_direct_calls || &self->graphs[point->function] == graph)
            continue;
        double share = fmin(1, pgo_flow_of(graph, call) / point->calls);
        pgo_flow_estimate estimate = {call->arc, share * point->flow,
                                      share * point->evidence /
                                          (1 + point->evidence / callee_confidence)};
        if (!PGO_PUSH(&self->estimates, self->err, estimate))
            return false;
    }
    return true;
}

static bool estimate_from_callers(inference *self, const pgo_graph *graph)
{
    for (const pgo_call_edge *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++) {
        const entry_point *point = entry_point_at(self, entry->to);
        /* With indirect callers too, the direct calls are only a lower bound. */
        if (!point->has_only_direct_calls && point->calls <= point->flow)
            continue;
        pgo_flow_estimate estimate = {entry->arc, point->calls, caller_confidence};
        if (!PGO_PUSH(&self->estimates, self->err, estimate))
            return false;
    }
    return true;
}

static bool refit(inference *self, pgo_graph *graph, bool follows_callers)
{
    self->estimates.count = 0;
    if (!estimate_from_callees(self, graph))
        return false;
    if (follows_callers && !estimate_from_callers(self, graph))
        return false;
    count_calls(self, graph, -1);
    pgo_fit_estimates(graph, self->estimates.items, self->estimates.count, self->err);
    count_calls(self, graph, 1);
    if (!follows_callers)
        update_entry_points(self, graph);
    return pgo_ok(self->err);
}

static bool reconcile(inference *self)
{
    if (!find_entry_points(self) || !order_functions(self))
        return false;
    /* Each way twice, for the sake of recursion. */
    for (size_t i = 0; i < 2 * self->built; i++)
        if (!refit(self, &self->graphs[self->order[i % self->built]], false))
            return false;
    for (size_t i = 2 * self->built; i--;)
        if (!refit(self, &self->graphs[self->order[i % self->built]], true))
            return false;
    return true;
}

static double samples_in(const pgo_graph *graph, size_t first, size_t end)
{
    double samples = 0;
    for (size_t at = first; at < end; at++)
        samples += graph->instructions.items[at].samples;
    return samples;
}

/* Beside branch records, the little flow that the fit grants to every block gives no count. */
static double counted_flow(const inference *self, double flow)
{
    const double granted_flow = 0.005;
    return self->hits->supplement_branches && flow < granted_flow ? 0 : flow;
}

/* Nor may it add up: the entry of an error handler has that of hundreds of calls. So a function
 * without samples runs only as often as its counted calls say. */
static double counted_share(const inference *self, const pgo_graph *graph)
{
    if (!self->hits->supplement_branches || samples_in(graph, 0, graph->instructions.count) > 0)
        return 1;
    double entries = 0, calls = 0;
    for (size_t i = 0; i < graph->entries.count; i++) {
        entries += pgo_flow_of(graph, &graph->entries.items[i]);
        calls += entry_point_at(self, graph->entries.items[i].to)->counted_calls;
    }
    return calls > 0 ? fmin(1, calls / entries) : 0;
}

static uint64_t count_of(const inference *self, double flow)
{
    return (uint64_t)fmin(flow * self->hits->mean_weight + 0.5, 0x1p62);
}

static void add_count(pgo_count_table *table, uint64_t a, uint64_t b, uint64_t count,
                      pgo_failure *err)
{
    if (count)
        pgo_count_table_add(table, 0, a, b, count, err);
}

static pgo_block block_at(const pgo_graph *graph, uint32_t node)
{
    return graph->blocks.items[(node - PGO_FIRST_BLOCK_NODE) / 2];
}

/* The network has one node for all of a function's indirect jumps. So the edges to their cases are
 * listed only if there is a single jump, and no doubt of its cases. */
static void add_edges(const inference *self, const pgo_graph *graph, double share,
                      pgo_counts *counts)
{
    const pgo_arc *first = graph->network.arcs.items + graph->blocks.count,
                  *end = graph->network.arcs.items + graph->network.arcs.count;
    uint32_t jump = PGO_SWITCH_NODE;
    for (const pgo_arc *arc = first; arc < end && graph->knows_cases; arc++)
        if (arc->to == PGO_SWITCH_NODE && arc->from >= PGO_FIRST_BLOCK_NODE)
            jump = arc->from;
    const pgo_sampled_instruction *code = graph->instructions.items;
    for (const pgo_arc *arc = first; arc < end; arc++) {
        uint32_t from = arc->from == PGO_SWITCH_NODE ? jump : arc->from;
        if (from >= PGO_FIRST_BLOCK_NODE && arc->to >= PGO_FIRST_BLOCK_NODE)
            add_count(&counts->branches, code[block_at(graph, from).end - 1].address,
                      code[block_at(graph, arc->to).first].address,
                      count_of(self, share * counted_flow(self, arc->flow)), self->err);
    }
}

static void add_counts(const inference *self, const pgo_graph *graph, pgo_counts *counts)
{
    double share = counted_share(self, graph);
    for (size_t i = 0; i < graph->blocks.count; i++)
        add_count(&counts->ranges, graph->instructions.items[graph->blocks.items[i].first].address,
                  graph->instructions.items[graph->blocks.items[i].end - 1].address,
                  count_of(self, share * counted_flow(self, graph->network.arcs.items[i].flow)),
                  self->err);
    for (const pgo_call_edge *call = graph->calls.items;
         call < graph->calls.items + graph->calls.count; call++) {
        entry_point *point = entry_point_at(self, call->to);
        if (!point)
            continue;
        double flow = share * counted_flow(self, pgo_flow_of(graph, call));
        point->counted_calls += flow;
        add_count(&counts->branches, call->from, call->to, count_of(self, flow), self->err);
    }
    for (const pgo_call_edge *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++) {
        double unexplained =
            fmax(0, pgo_flow_of(graph, entry) - entry_point_at(self, entry->to)->calls);
        add_count(&counts->branches, PGO_OUTSIDE, entry->to,
                  count_of(self, share * counted_flow(self, unexplained)), self->err);
    }
    if (self->hits->lists_edges)
        add_edges(self, graph, share, counts);
}

/* The share of samples that are alone in their block is about the share of the run that no sample
 * has seen yet (Good and Turing). */
static double sample_shortfall(const inference *self)
{
    const double max_unseen = 0.015, fewest_samples = 1000;
    double samples = 0, lone = 0;
    for (const pgo_graph *graph = self->graphs; graph < self->graphs + self->built; graph++) {
        for (size_t i = 0; i < graph->blocks.count; i++) {
            double here =
                samples_in(graph, graph->blocks.items[i].first, graph->blocks.items[i].end);
            samples += here;
            lone += here > 0 && here < 1.5;
        }
    }
    return samples ? fmax(lone / max_unseen, fewest_samples) / samples : 0;
}

bool pgo_infer_counts(const pgo_program *program, const pgo_hits *hits, unsigned threads,
                      pgo_counts *counts, double *shortfall, pgo_failure *err)
{
    inference self = {program, hits, .err = err,
                      .graphs = PGO_NEW(pgo_graph, program->functions.function_count, err)};
    if (self.graphs && fit_all_alone(&self, threads) && reconcile(&self)) {
        for (size_t i = self.built; i--;) /* callers first */
            add_counts(&self, &self.graphs[self.order[i]], counts);
        *shortfall = sample_shortfall(&self);
    }
    for (size_t i = 0; self.graphs && i < self.built; i++)
        pgo_graph_free(&self.graphs[i]);
    free(self.graphs);
    free(self.functions.items);
    pgo_map_free(&self.is_listed);
    free(self.entry_points.items);
    pgo_map_free(&self.entry_by_address);
    free(self.order);
    free(self.estimates.items);
    return pgo_ok(err);
}
