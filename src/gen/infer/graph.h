/* One function's basic blocks and control flow, as a network with the samples that fell on it.
 *
 * Arc i is block i, from node 2i + 2 to node 2i + 3. The later arcs lead from block to block, from
 * and to the outside (node 0), or through node 1, which stands for all indirect jumps. */
#ifndef PGO_GEN_INFER_GRAPH_H
#define PGO_GEN_INFER_GRAPH_H

#include "base/map.h"
#include "gen/infer/flow.h"
#include "gen/program.h"

enum { PGO_OUTSIDE_NODE, PGO_SWITCH_NODE, PGO_FIRST_BLOCK_NODE };

/* A sample names the instruction after the one that the processor was waiting for. So `cost`, the
 * samples that one execution is expected to bring, is the delay of the instruction before. */
typedef struct pgo_sampled_instruction {
    uint64_t address;
    float samples, cost;
} pgo_sampled_instruction;

typedef struct pgo_block {
    uint32_t first, end; /* among the instructions */
} pgo_block;

/* A direct call or tail call, or with `from` 0 an entry of the function, and its arc. */
typedef struct pgo_call_edge {
    uint64_t from, to;
    uint32_t arc;
} pgo_call_edge;

typedef struct pgo_graph {
    PGO_VEC(pgo_sampled_instruction) instructions; /* by address */
    PGO_VEC(pgo_block) blocks;
    PGO_VEC(pgo_call_edge) entries, calls;
    pgo_network network;
    bool knows_cases; /* it has one indirect jump, whose table's size is known */
} pgo_graph;

typedef struct pgo_hits {
    pgo_map weights; /* the sum at each address */
    double mean_weight;
    /* Branch records have told which code did not run. So no count comes of the little flow that
     * the fit grants to every block of a function. */
    bool supplement_branches;
    bool lists_edges; /* from block to block, among the branches, also where they fall through */
} pgo_hits;

/* An arc's cost is 0, or the penalty for an edge that is
 * seldom taken; weighing the blocks is left to the caller. */
bool pgo_graph_build(pgo_graph *graph, const pgo_program *program,
                     const pgo_binary_function *function, const pgo_hits *hits, pgo_failure *err);
void pgo_graph_free(pgo_graph *graph);

#endif
