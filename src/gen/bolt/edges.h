/* Counts of ranges and taken branches, turned into counts of the edges between basic blocks.
 *
 * BOLT cuts each function into blocks itself, and drops the whole profile of a function if one edge
 * is not in its graph. So only edges that the code proves are listed: a branch must start at an
 * instruction that can make it, and a fall-through must end where a block is sure to start. Returns
 * are no edges; they tell how often a call fell through. */
#ifndef PGO_GEN_BOLT_EDGES_H
#define PGO_GEN_BOLT_EDGES_H

#include "gen/counts.h"
#include "gen/program.h"

/* From sorted counts without contexts, fills and sorts `edges`. Their `a` and `b` are the addresses
 * of two instructions in functions, except that one may be PGO_OUTSIDE. */
bool pgo_count_edges(const pgo_program *program, const pgo_counts *counts, pgo_count_table *edges,
                     pgo_failure *err);

#endif
