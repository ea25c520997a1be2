/* An order of functions in which callers come before their callees.
 *
 * Recursion makes that impossible within a cycle. There the order agrees with the heaviest calls
 * that form no cycle among themselves. Every tie is broken by the numbers of the functions. */
#ifndef PGO_GEN_PREINLINE_CALL_ORDER_H
#define PGO_GEN_PREINLINE_CALL_ORDER_H

#include "gen/count_table.h"

/* In the sorted table `calls` the owner calls `a`, with the count as weight, and both are below
 * `count`. Calls lighter than `least_weight` are disregarded. The result is owned. */
uint32_t *pgo_call_order(const pgo_count_table *calls, uint32_t count, uint64_t least_weight,
                         bool sorts_cycles, pgo_failure *err);

#endif
