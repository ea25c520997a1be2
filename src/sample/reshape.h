/* Changing the shape of a sample profile in place. After a failure it can only be freed.
 *
 * The same samples can be held in three shapes: by calling context, nested as inlined callees, or
 * flat with one node for each function. Each of them says less than the one before, and makes a
 * smaller file. */
#ifndef PGO_SAMPLE_RESHAPE_H
#define PGO_SAMPLE_RESHAPE_H

#include "sample/model.h"

typedef struct pgo_sample_trimming {
    uint64_t threshold; /* a context with a smaller total is cold */
    bool merge;         /* cold contexts lose all but their last `frames` frames, and are summed */
    bool trim;          /* what is cold (after any merging) is dropped */
    unsigned frames;    /* at least 1 */
    bool bases_only;    /* without `merge`: only contexts of one frame are dropped */
} pgo_sample_trimming;

bool pgo_sample_trim(pgo_sample_profile *profile, const pgo_sample_trimming *how, pgo_failure *err);

/* Leaves one node for each function. Contexts are summed; in a profile without them, inlined
 * callees become functions of their own and leave a call behind. */
bool pgo_sample_flatten(pgo_sample_profile *profile, pgo_failure *err);

/* Turns each context into an inlined callee of its caller, or if that has no samples adds it to the
 * function's own node. With `copy_to_base` inlined ones are added there too. The profile must have
 * contexts, and afterwards has none. */
bool pgo_sample_nest(pgo_sample_profile *profile, bool copy_to_base, pgo_failure *err);

#endif
