/* Fitting one function's flows to its samples, and to what other functions say of its calls.
 *
 * A flow is in samples per average instruction. */
#ifndef PGO_GEN_INFER_FIT_H
#define PGO_GEN_INFER_FIT_H

#include "gen/infer/graph.h"

/* That an arc's flow is `flow`, with as much confidence as `samples` would give. */
typedef struct pgo_hearsay {
    uint32_t arc;
    double flow, samples;
} pgo_hearsay;

/* The first fit, to the samples alone. */
bool pgo_fit_samples(pgo_graph *graph, pgo_failure *err);

/* A later one. */
bool pgo_fit_hearsay(pgo_graph *graph, const pgo_hearsay *hearsay, size_t count, pgo_failure *err);

/* How many samples bear on the flow of an entry: those of blocks that run about once a call. */
double pgo_entry_evidence(const pgo_graph *graph, const pgo_crossing *entry);

static inline double pgo_flow_of(const pgo_graph *graph, const pgo_crossing *crossing)
{
    return graph->network.arcs.items[crossing->arc].flow;
}

#endif
