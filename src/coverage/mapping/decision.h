/* The graph of an MC/DC decision, and the numbers of its test vectors. */
#ifndef PGO_COVERAGE_MAPPING_DECISION_H
#define PGO_COVERAGE_MAPPING_DECISION_H

#include "coverage/mapping/mapping.h"

/* `conditions`, the decision's own, come with `branch` and `id`, and with ids in `next`. This fills
 * in the rest of them and of the decision. If they are no graph that a boolean expression can have,
 * the result is false and `err` stays clear. */
bool pgo_cov_link_decision(pgo_cov_decision *decision, pgo_cov_condition *conditions,
                           pgo_failure *err);

/* Puts linked decisions in the order that a mapping has them in. */
void pgo_cov_sort_decisions(pgo_cov_decision *decisions, size_t count);

#endif
