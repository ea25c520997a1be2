/* Deciding what a merge left open, in a way that does not depend on the order of its inputs. */
#ifndef PGO_MERGE_SAMPLE_SETTLE_H
#define PGO_MERGE_SAMPLE_SETTLE_H

#include "merge/rivals.h"
#include "sample/model.h"

/* Of the rival checksums of a node, keeps the one with the most samples. Warns of that and of
 * overflow, once for a function, naming the `inputs` that the nodes' origins refer to. */
bool pgo_sample_settle(pgo_sample_profile *profile, const pgo_input *inputs,
                       const pgo_observer *observer, pgo_failure *err);

/* The same for a lossless merge, which marks the ids of names in `rivals` instead of warning. If it
 * marks none, an overflow is a failure. */
bool pgo_sample_settle_losslessly(pgo_sample_profile *profile, pgo_rivals *rivals,
                                  pgo_failure *err);

/* Bids for the checksum of each node of an input whose name is marked. */
bool pgo_sample_bid(const pgo_sample_profile *profile, uint32_t input, uint64_t weight,
                    pgo_rivals *rivals, pgo_failure *err);

#endif
