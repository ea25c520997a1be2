/* An order of the functions that ran, with hot callers beside their callees.
 *
 * Each function starts as a chain of its own. The calls are taken from the most frequent down, and
 * each puts the callee's chain after the caller's, as Pettis and Hansen did. The chains then go by
 * their density, the weight of a byte, so that the hot code lies in the fewest pages. Two chains of
 * unlike densities stay apart, because the colder would dilute those pages. */
#ifndef PGO_ANALYSIS_ORDER_CHAINS_H
#define PGO_ANALYSIS_ORDER_CHAINS_H

#include "analysis/order/call_graph.h"

/* Appends them to `order`. Names break all ties. */
bool pgo_order_chains(const pgo_call_graph *graph, pgo_linked_order *order, pgo_failure *err);

#endif
