#include "gen/infer/fit.h"

#include <math.h>

double T(const char *name, double value) { const char *s = getenv(name); return s ? atof(s) : value; }

static double stall, trust, prior, faint, pw;

static void weigh_blocks(pgo_graph *graph, bool has_flows)
{
    for (size_t i = 0; i < graph->blocks.count; i++) {
        pgo_arc *arc = &graph->network.arcs.items[i];
        pgo_block block = graph->blocks.items[i];
        arc->samples = faint;
        arc->cost = 0;
        for (const pgo_spot *spot = graph->spots.items + block.first; spot < graph->spots.items + block.end; spot++) {
            double expected = arc->flow * spot->cost;
            double weight = has_flows ? 1 / (1 + pow(expected / trust, pw)) : 1;
            arc->samples += weight * (has_flows ? fmin(spot->samples, stall * expected + 2) : spot->samples);
            arc->cost += weight * spot->cost;
        }
    }
}

/* Makes a way that leaves or joins running code less than impossible. */
static void weigh_ways(pgo_graph *graph, bool has_flows)
{
    pgo_arc *arcs = graph->network.arcs.items;
    for (size_t i = graph->blocks.count; i < graph->network.arcs.count; i++) {
        double beside = 0;
        if (has_flows && arcs[i].from > 1)
            beside = arcs[arcs[i].from / 2 - 1].flow;
        if (has_flows && arcs[i].to > 1)
            beside = fmax(beside, T("JOIN",1)*arcs[arcs[i].to / 2 - 1].flow);
        arcs[i].samples = faint + prior * beside / (beside + 1);
    }
}

bool pgo_fit_samples(pgo_graph *graph, pgo_error *err)
{
    stall = T("STALL", 6); trust = T("TRUST", .3); prior = T("PRIOR", 0.02); faint = T("FAINT", 1e-4); pw = T("PW", 1);
    weigh_blocks(graph, false);
    weigh_ways(graph, false);
    return pgo_network_solve(&graph->network, err) && pgo_fit_hearsay(graph, NULL, 0, err) && pgo_fit_hearsay(graph, NULL, 0, err);
}

bool pgo_fit_hearsay(pgo_graph *graph, const pgo_hearsay *hearsay, size_t count, pgo_error *err)
{
    pgo_arc *arcs = graph->network.arcs.items;
    weigh_blocks(graph, true);
    weigh_ways(graph, true);
    for (size_t i = 0; i < count; i++) {
        arcs[hearsay[i].arc].samples += hearsay[i].samples;
        arcs[hearsay[i].arc].cost += hearsay[i].samples / hearsay[i].flow;
    }
    pgo_network_solve(&graph->network, err);
    for (size_t i = 0; i < count; i++)
        arcs[hearsay[i].arc].cost = fmax(0, arcs[hearsay[i].arc].cost - hearsay[i].samples / hearsay[i].flow);
    return pgo_ok(err);
}

double pgo_entry_evidence(const pgo_graph *graph, const pgo_crossing *entry)
{
    double calls = pgo_flow_of(graph, entry), samples = 0;
    for (const pgo_arc *arc = graph->network.arcs.items; arc < graph->network.arcs.items + graph->blocks.count; arc++)
        if (arc->flow < 1.01 * calls)
            samples += arc->cost * arc->flow * arc->flow / calls;
    return samples;
}
