/* Keeping a function from being used up by a call in an unrolled loop.
 *
 * When Clang inlines a hot call, it takes the call's count off the callee's entry count, and if
 * nothing is left it optimises the callee for size, however much the other callers use it. So the
 * entry count must cover the counts that Clang gives to the calls.
 *
 * A call in an unrolled loop breaks that. Its line, like those around it, counts as the hottest
 * copy times the number of copies, which with few samples is well above their sum. The callee's
 * entries are that sum. Lowering the call's line would not help, as Clang infers a block's count
 * from its neighbours too. So the callee's counts are all raised, in proportion, until they cover
 * the most that the caller's lines may claim. */
#ifndef PGO_GEN_SYMBOLIZE_UNROLLED_CALLS_H
#define PGO_GEN_SYMBOLIZE_UNROLLED_CALLS_H

#include "gen/count_table.h"
#include "sample/model.h"

/* All zero is empty. */
typedef struct pgo_unrolled_calls {
    pgo_count_table copies; /* under a node and a location */
} pgo_unrolled_calls;

/* Notes that a call at `at` in `node` is one of so many copies. */
bool pgo_unrolled_calls_add(pgo_unrolled_calls *calls, const pgo_sample_node *node, pgo_location at,
                            uint32_t copies, pgo_failure *err);

/* `profile` is flat, and counts lines. */
bool pgo_unrolled_calls_cover(const pgo_unrolled_calls *calls, pgo_sample_profile *profile,
                              pgo_failure *err);

#endif
