/* Fitting one function's flows to its samples, and to estimates of its calls from other functions.
 *
 * A flow is in samples per average instruction. */
#ifndef PGO_GEN_INFER_FIT_H
#define PGO_GEN_INFER_FIT_H

#include "gen/infer/graph.h"

/* That an arc's flow is `flow`, with as much confidence as `samples` would give. */
typedef struct pgo_flow_estimate {
    uint32_t arc;
    double flow, samples;
} pgo_flow_estimate;

/* The first fit, to the samples alone. */
bool pgo_fit_samples(pgo_graph *graph, pgo_failure *err);

/* A later one. */
bool pgo_fit_estimates(pgo_graph *graph, const pgo_flow_estimate *estimates, size_t count,
                       pgo_failure *err);

/* How many samples bear on the flow of an entry: those of blocks that run about once a call. */
double pgo_entry_evidence(const pgo_graph *graph, const pgo_call_edge *entry);

static inline double pgo_flow_of(const pgo_graph *graph, const pgo_call_edge *edge)
{
    return graph->network.arcs.items[edge->arc].flow;
}

#endif
