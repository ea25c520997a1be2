/* Each function is first fitted alone. Then, callees first, each tells its callers how often it
 * seems to be entered; and last, callers first, each is held to the calls that it gets. */
#include "gen/infer/infer.h"

#include "base/workers.h"
#include "gen/infer/fit.h"
#include "perf/recording.h"

#include <math.h>

/* A flow of 1 becomes this count, which leaves room for the shares of a single sample. */
enum { COUNT_SCALE = 1000 };

/* In samples: the most that a callee's word is worth to its callers, and what theirs is to it. */
static const double callee_confidence = 20, caller_confidence = 1e5;

/* The entry of a function. */
typedef struct door {
    uint32_t function;
    double calls;   /* the flow of all direct calls to it */
    bool is_closed; /* those seem to be all */
    double flow, evidence;
} door;

typedef struct inference {
    const pgo_program *program;
    const pgo_map *hits;
    PGO_VEC(uint32_t) functions; /* those that were hit, then those that they call */
    pgo_map is_listed;
    pgo_graph *graphs;
    size_t built;
    PGO_VEC(door) doors;
    pgo_map door_by_address;
    uint32_t *order; /* callees first */
    PGO_VEC(pgo_hearsay) hearsay;
    pgo_failure *err;
} inference;

static bool list_function_at(inference *self, uint64_t address)
{
    const pgo_function_part *part = pgo_function_part_at(&self->program->functions, address);
    if (!part || pgo_map_find(&self->is_listed, part->function))
        return true;
    return pgo_map_insert(&self->is_listed, part->function, self->err) &&
           PGO_PUSH(&self->functions, self->err, part->function);
}

static bool fit_alone(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    inference *self = context;
    size_t i = self->built + task;
    return pgo_graph_build(&self->graphs[i], self->program,
                           &self->program->functions.functions[self->functions.items[i]],
                           self->hits, err) &&
           pgo_fit_samples(&self->graphs[i], err);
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
    for (const pgo_map_entry *hit; (hit = pgo_map_next(self->hits, &position));)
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

static door *door_at(const inference *self, uint64_t address)
{
    const uint64_t *place = pgo_map_find(&self->door_by_address, address);
    return place ? &self->doors.items[*place] : NULL;
}

static void update_doors(inference *self, const pgo_graph *graph)
{
    for (const pgo_crossing *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++) {
        door *d = door_at(self, entry->to);
        d->flow = pgo_flow_of(graph, entry);
        d->evidence = pgo_entry_evidence(graph, entry);
    }
}

/* Adds the graph's calls to their doors, or with a `sign` of -1 takes them back. */
static void count_calls(inference *self, const pgo_graph *graph, double sign)
{
    for (size_t i = 0; i < graph->calls.count; i++) {
        door *d = door_at(self, graph->calls.items[i].to);
        if (d)
            d->calls = fmax(d->calls + sign * pgo_flow_of(graph, &graph->calls.items[i]), 1e-12);
    }
}

static bool find_doors(inference *self)
{
    for (uint32_t i = 0; i < self->built; i++) {
        for (size_t e = 0; e < self->graphs[i].entries.count; e++) {
            uint64_t *place = pgo_map_insert(&self->door_by_address,
                                             self->graphs[i].entries.items[e].to, self->err);
            if (!place || !PGO_PUSH(&self->doors, self->err, (door){i}))
                return false;
            *place = self->doors.count - 1;
        }
        update_doors(self, &self->graphs[i]);
    }
    for (size_t i = 0; i < self->built; i++)
        count_calls(self, &self->graphs[i], 1);
    /* One that is entered far more often than it is called has indirect callers too. */
    for (door *d = self->doors.items; d < self->doors.items + self->doors.count; d++)
        d->is_closed = d->calls > 0 && d->flow < 4 * d->calls + 1;
    return true;
}

/* Depth first. `progress` is 0 for a function not yet seen, else 1 + the calls followed. */
static bool order_functions(inference *self)
{
    size_t *progress = PGO_NEW(size_t, self->built, self->err), depth = 0, done = 0;
    self->order = PGO_NEW(uint32_t, self->built, self->err);
    uint32_t *path = PGO_NEW(uint32_t, self->built, self->err);
    for (uint32_t root = 0; progress && path && self->order && root < self->built; root++) {
        if (!progress[root])
            progress[path[depth++] = root] = 1;
        while (depth) {
            uint32_t at = path[depth - 1];
            const pgo_graph *graph = &self->graphs[at];
            if (progress[at] > graph->calls.count) {
                self->order[done++] = path[--depth];
                continue;
            }
            const door *d = door_at(self, graph->calls.items[progress[at]++ - 1].to);
            if (d && !progress[d->function])
                progress[path[depth++] = d->function] = 1;
        }
    }
    free(progress);
    free(path);
    return pgo_ok(self->err);
}

/* A callee's evidence is shared among its callers by their flows. */
static bool hear_callees(inference *self, const pgo_graph *graph)
{
    for (const pgo_crossing *call = graph->calls.items;
         call < graph->calls.items + graph->calls.count; call++) {
        const door *d = door_at(self, call->to);
        if (!d || !d->is_closed || &self->graphs[d->function] == graph)
            continue;
        double share = fmin(1, pgo_flow_of(graph, call) / d->calls);
        pgo_hearsay said = {call->arc, share * d->flow,
                            share * d->evidence / (1 + d->evidence / callee_confidence)};
        if (!PGO_PUSH(&self->hearsay, self->err, said))
            return false;
    }
    return true;
}

static bool hear_callers(inference *self, const pgo_graph *graph)
{
    for (const pgo_crossing *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++) {
        const door *d = door_at(self, entry->to);
        if ((d->is_closed || d->calls > d->flow) &&
            !PGO_PUSH(&self->hearsay, self->err,
                      (pgo_hearsay){entry->arc, d->calls, caller_confidence}))
            return false;
    }
    return true;
}

static bool refit(inference *self, pgo_graph *graph, bool obeys_callers)
{
    self->hearsay.count = 0;
    if (!hear_callees(self, graph) || (obeys_callers && !hear_callers(self, graph)))
        return false;
    count_calls(self, graph, -1);
    pgo_fit_hearsay(graph, self->hearsay.items, self->hearsay.count, self->err);
    count_calls(self, graph, 1);
    if (!obeys_callers)
        update_doors(self, graph);
    return pgo_ok(self->err);
}

static bool reconcile(inference *self)
{
    if (!find_doors(self) || !order_functions(self))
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

static uint64_t count_of(double flow)
{
    return (uint64_t)fmin(flow * COUNT_SCALE + 0.5, 0x1p62);
}

static void add_count(pgo_count_table *tally, uint64_t a, uint64_t b, uint64_t count,
                      pgo_failure *err)
{
    if (count)
        pgo_count_table_add(tally, 0, a, b, count, err);
}

static void add_counts(const inference *self, const pgo_graph *graph, pgo_counts *counts)
{
    for (size_t i = 0; i < graph->blocks.count; i++)
        add_count(&counts->ranges, graph->spots.items[graph->blocks.items[i].first].address,
                  graph->spots.items[graph->blocks.items[i].end - 1].address,
                  count_of(graph->network.arcs.items[i].flow), self->err);
    for (const pgo_crossing *call = graph->calls.items;
         call < graph->calls.items + graph->calls.count; call++)
        if (door_at(self, call->to))
            add_count(&counts->branches, call->from, call->to, count_of(pgo_flow_of(graph, call)),
                      self->err);
    for (const pgo_crossing *entry = graph->entries.items;
         entry < graph->entries.items + graph->entries.count; entry++)
        add_count(&counts->branches, PGO_OUTSIDE, entry->to,
                  count_of(fmax(0, pgo_flow_of(graph, entry) - door_at(self, entry->to)->calls)),
                  self->err);
}

/* The share of samples that are alone in their block is about the share of the run that no sample
 * has seen yet (Good and Turing). */
static double shortfall_of(const inference *self)
{
    const double max_unseen = 0.015, fewest_samples = 1000;
    double samples = 0, lone = 0;
    for (const pgo_graph *graph = self->graphs; graph < self->graphs + self->built; graph++) {
        for (size_t i = 0; i < graph->blocks.count; i++) {
            double here = 0;
            for (size_t at = graph->blocks.items[i].first; at < graph->blocks.items[i].end; at++)
                here += graph->spots.items[at].samples;
            samples += here;
            lone += here == 1;
        }
    }
    return samples ? fmax(lone / max_unseen, fewest_samples) / samples : 0;
}

bool pgo_infer_counts(const pgo_program *program, const pgo_map *hits, unsigned threads,
                      pgo_counts *counts, double *shortfall, pgo_failure *err)
{
    inference self = {program, hits, .err = err,
                      .graphs = PGO_NEW(pgo_graph, program->functions.function_count, err)};
    if (self.graphs && fit_all_alone(&self, threads) && reconcile(&self)) {
        for (size_t i = 0; i < self.built; i++)
            add_counts(&self, &self.graphs[i], counts);
        *shortfall = shortfall_of(&self);
    }
    for (size_t i = 0; self.graphs && i < self.built; i++)
        pgo_graph_free(&self.graphs[i]);
    free(self.graphs);
    free(self.functions.items);
    pgo_map_free(&self.is_listed);
    free(self.doors.items);
    pgo_map_free(&self.door_by_address);
    free(self.order);
    free(self.hearsay.items);
    return pgo_ok(err);
}
