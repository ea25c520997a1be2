/* A linker's order from a sample profile: the functions that ran (chains.h), and then, given the
 * binary, those that may (likely.h). */
#ifndef PGO_ANALYSIS_ORDER_SAMPLED_H
#define PGO_ANALYSIS_ORDER_SAMPLED_H

#include "analysis/load.h"
#include "analysis/order/order.h"

/* `binary_path` may be NULL. */
bool pgo_put_sampled_order(pgo_buffer *out, pgo_encoded_profile *profile, const char *binary_path,
                           pgo_order_format format, const pgo_observer *observer);

#endif
