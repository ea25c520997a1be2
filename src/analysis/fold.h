/* What belongs to a sampled function, however its copies are laid out.
 *
 * A function's samples are the sum of the counts on its lines. The totals in a profile will not do:
 * they weigh a line by its bytes, by its instructions or not at all, as the profile was made.
 *
 * When a context is nested into its caller, as the pre-inliner has it done, the count of the call
 * leaves the caller's line, and the callee's head count is not stored. Both are put back here from
 * the callee's entry, so that no answer depends on which contexts were nested. */
#ifndef PGO_ANALYSIS_FOLD_H
#define PGO_ANALYSIS_FOLD_H

#include "sample/model.h"

/* The calls of an inlined callee or a context, unless `caller` still lists it as a target. */
uint64_t pgo_unlisted_calls(const pgo_sample_node *caller, const pgo_sample_node *callee);

/* The same if the callee is a context that was nested, and otherwise 0. */
uint64_t pgo_calls_lost_to_nesting(const pgo_sample_node *caller, const pgo_sample_node *callee);

/* What nesting took from the line of the callee at `*next`, which moves past those of that line. */
pgo_sample_line pgo_line_lost_to_nesting(const pgo_sample_node *caller, uint32_t *next);

/* Of one copy, without its callees. */
uint64_t pgo_own_samples(const pgo_sample_node *node);

/* A profile with one node for each function: the sum of its contexts and inlined copies. It takes
 * over the names of `profile`. Free it even if `err` is set. */
pgo_sample_profile *pgo_fold_copies(pgo_sample_profile *profile, pgo_failure *err);

#endif
