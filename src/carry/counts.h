/* How often each block and edge ran. The compiler counts only the edges outside a spanning tree,
 * and the others follow, because what enters a block leaves it. */
#ifndef PGO_CARRY_COUNTS_H
#define PGO_CARRY_COUNTS_H

#include "carry/cfg.h"

typedef struct pgo_cfg_counts {
    double *blocks, *edges;
} pgo_cfg_counts;

/* `counters` must have the graph's shape. The result is in `arena`. */
bool pgo_solve_counts(pgo_cfg_counts *counts, const pgo_cfg *cfg, const uint64_t *counters,
                      pgo_arena *arena, pgo_failure *err);

/* The sum of its counters. */
double pgo_record_total(const pgo_record *record);

#endif
