/* Deciding what a merge left open, in a way that does not depend on the order of its inputs. */
#ifndef PGO_SAMPLE_SETTLE_H
#define PGO_SAMPLE_SETTLE_H

#include "base/input.h"
#include "sample/model.h"

/* Of the rival checksums of a node, keeps the one with the most samples. Warns of that and of
 * overflow, once for a function, naming the `inputs` that the nodes' origins refer to. */
bool pgo_sample_settle(pgo_sample_profile *profile, const pgo_input *inputs,
                       const pgo_observer *observer, pgo_error *err);

#endif
