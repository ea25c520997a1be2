#include "gen/infer/fit.h"

#include <math.h>

/* Samples that every arc is granted, since none seen does not prove that it never ran; and those
 * granted to a way that leaves or joins running code. */
static const double least_samples = 0.001, likely_samples = 0.02;

/* An instruction with more than this many times its due has stalled, as on a cache miss. */
static const double stall_factor = 6, stall_margin = 2;

/* Beyond about this many expected samples, an instruction's error is in its cost and not in chance,
 * and more samples of it tell no more. */
static const double telling_samples = 0.3;

static void weigh_blocks(pgo_graph *graph, bool has_flows)
{
    for (size_t i = 0; i < graph->blocks.count; i++) {
        pgo_arc *arc = &graph->network.arcs.items[i];
        arc->samples = least_samples;
        arc->cost = 0;
        for (size_t at = graph->blocks.items[i].first; at < graph->blocks.items[i].end; at++) {
            pgo_spot spot = graph->spots.items[at];
            double due = arc->flow * spot.cost;
            double weight = has_flows ? 1 / (1 + due / telling_samples) : 1;
            double most = has_flows ? stall_factor * due + stall_margin : INFINITY;
            arc->samples += weight * fmin(spot.samples, most);
            arc->cost += weight * spot.cost;
        }
    }
}

static double flow_at(const pgo_graph *graph, uint32_t node)
{
    return node < PGO_FIRST_BLOCK_NODE
               ? 0
               : graph->network.arcs.items[(node - PGO_FIRST_BLOCK_NODE) / 2].flow;
}

static void weigh_ways(pgo_graph *graph, bool has_flows)
{
    for (size_t i = graph->blocks.count; i < graph->network.arcs.count; i++) {
        pgo_arc *arc = &graph->network.arcs.items[i];
        double beside = has_flows ? fmax(flow_at(graph, arc->from), flow_at(graph, arc->to)) : 0;
        arc->samples = least_samples + likely_samples * beside / (beside + 1);
    }
}

/* The weights depend on the flows, so the two are found in turns. */
bool pgo_fit_samples(pgo_graph *graph, pgo_failure *err)
{
    enum { TURNS = 3 };
    for (int turn = 0; turn < TURNS && pgo_ok(err); turn++) {
        weigh_blocks(graph, turn > 0);
        weigh_ways(graph, turn > 0);
        pgo_network_solve(&graph->network, err);
    }
    return pgo_ok(err);
}

bool pgo_fit_hearsay(pgo_graph *graph, const pgo_hearsay *hearsay, size_t count, pgo_failure *err)
{
    pgo_arc *arcs = graph->network.arcs.items;
    weigh_blocks(graph, true);
    weigh_ways(graph, true);
    for (size_t i = 0; i < count; i++) {
        arcs[hearsay[i].arc].samples += hearsay[i].samples;
        arcs[hearsay[i].arc].cost += hearsay[i].samples / hearsay[i].flow;
    }
    pgo_network_solve(&graph->network, err);
    /* Entries and tail calls have no cost of their own. */
    for (size_t i = 0; i < count; i++)
        if (hearsay[i].arc >= graph->blocks.count)
            arcs[hearsay[i].arc].cost = 0;
    return pgo_ok(err);
}

double pgo_entry_evidence(const pgo_graph *graph, const pgo_crossing *entry)
{
    double calls = pgo_flow_of(graph, entry), samples = 0;
    for (const pgo_arc *arc = graph->network.arcs.items;
         arc < graph->network.arcs.items + graph->blocks.count; arc++)
        if (arc->flow < 1.01 * calls)
            samples += arc->cost * arc->flow * arc->flow / calls;
    return samples;
}
