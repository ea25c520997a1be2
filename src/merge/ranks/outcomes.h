/* The inputs of a merge that a group of ranks shares.
 *
 * The leader lists all of them, by rising owner. Every other rank has the range of that list
 * which its branch of the tree owns, so its own inputs come first. An index from another rank thus
 * counts from the first input of that rank. */
#ifndef PGO_MERGE_RANKS_OUTCOMES_H
#define PGO_MERGE_RANKS_OUTCOMES_H

#include "merge/ranks/group.h"
#include "profile/input.h"

typedef struct pgo_input_range {
    size_t first, count;
} pgo_input_range;

/* The inputs that the branch of `rank` owns. */
pgo_input_range pgo_inputs_of_branch(const pgo_rank_group *ranks, unsigned rank,
                                     const pgo_input *inputs, size_t count);

/* Tells the leader what became of each input. */
bool pgo_gather_outcomes(pgo_rank_group *ranks, pgo_input *inputs, size_t count, pgo_failure *err);

#endif
