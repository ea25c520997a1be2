#include "gen/infer/fit.h"

#include <math.h>

/* Samples that every arc is granted, since none seen does not prove that it never ran; and those
 * granted to an edge that leaves or joins running code. */
static const double least_samples = 0.001, likely_samples = 0.02;

/* An instruction with more than this many times the expected samples has stalled, as on a cache
 * miss. */
static const double stall_factor = 6, stall_margin = 2;

/* Beyond about this many expected samples, an instruction's error is in its cost and not in chance,
 * and more samples of it tell no more. */
static const double saturation_samples = 0.3;

/* Gives each block's arc the weighted sums of its instructions' samples and costs. They all ran
 * equally often, so with flows to compare with, no single slow one can speak for the block. */
static void weigh_blocks(pgo_graph *graph, bool has_flows)
{
    for (size_t i = 0; i < graph->blocks.count; i++) {
        pgo_arc *arc = &graph->network.arcs.items[i];
        arc->samples = least_samples;
        arc->cost = 0;
        for (size_t at = graph->blocks.items[i].first; at < graph->blocks.items[i].end; at++) {
            pgo_sampled_instruction instruction = graph->instructions.items[at];
            double weight = 1, limit = INFINITY;
            if (has_flows) {
                double expected = arc->flow * instruction.cost;
                weight = 1 / (1 + expected / saturation_samples);
                limit = stall_factor * expected + stall_margin;
            }
            arc->samples += weight * fmin(instruction.samples, limit);
            arc->cost += weight * instruction.cost;
        }
    }
}

static double flow_at(const pgo_graph *graph, uint32_t node)
{
    if (node < PGO_FIRST_BLOCK_NODE)
        return 0;
    return graph->network.arcs.items[(node - PGO_FIRST_BLOCK_NODE) / 2].flow;
}

static void weigh_edges(pgo_graph *graph, bool has_flows)
{
    for (size_t i = graph->blocks.count; i < graph->network.arcs.count; i++) {
        pgo_arc *arc = &graph->network.arcs.items[i];
        double neighbour = 0;
        if (has_flows)
            neighbour = fmax(flow_at(graph, arc->from), flow_at(graph, arc->to));
        arc->samples = least_samples + likely_samples * neighbour / (neighbour + 1);
    }
}

/* The weights depend on the flows, so the two are found in turns (iterative reweighting). */
bool pgo_fit_samples(pgo_graph *graph, pgo_failure *err)
{
    enum { ROUNDS = 3 };
    for (int round = 0; round < ROUNDS && pgo_ok(err); round++) {
        weigh_blocks(graph, round > 0);
        weigh_edges(graph, round > 0);
        pgo_network_solve(&graph->network, err);
    }
    return pgo_ok(err);
}

/* An estimate enters as made-up evidence: so many samples, at the cost that makes them mean its
 * flow. */
bool pgo_fit_estimates(pgo_graph *graph, const pgo_flow_estimate *estimates, size_t count,
                       pgo_failure *err)
{
    pgo_arc *arcs = graph->network.arcs.items;
    weigh_blocks(graph, true);
    weigh_edges(graph, true);
    for (size_t i = 0; i < count; i++) {
        arcs[estimates[i].arc].samples += estimates[i].samples;
        arcs[estimates[i].arc].cost += estimates[i].samples / estimates[i].flow;
    }
    pgo_network_solve(&graph->network, err);
    /* Entries and tail calls have no cost of their own. */
    for (size_t i = 0; i < count; i++)
        if (estimates[i].arc >= graph->blocks.count)
            arcs[estimates[i].arc].cost = 0;
    return pgo_ok(err);
}

double pgo_entry_evidence(const pgo_graph *graph, const pgo_call_edge *entry)
{
    double calls = pgo_flow_of(graph, entry), samples = 0;
    for (const pgo_arc *arc = graph->network.arcs.items;
         arc < graph->network.arcs.items + graph->blocks.count; arc++)
        if (arc->flow < 1.01 * calls)
            samples += arc->cost * arc->flow * arc->flow / calls;
    return samples;
}
