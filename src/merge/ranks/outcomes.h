/* The inputs of a merge that a team shares.
 *
 * The leader lists all of them, by rising owner. Every other rank has the stretch of that list
 * which its branch of the tree owns, so its own inputs come first. An index from another rank thus
 * counts from the first input of that rank. */
#ifndef PGO_MERGE_RANKS_OUTCOMES_H
#define PGO_MERGE_RANKS_OUTCOMES_H

#include "merge/ranks/group.h"
#include "profile/input.h"

typedef struct pgo_stretch {
    size_t first, count;
} pgo_stretch;

/* The inputs that the branch of `rank` owns. */
pgo_stretch pgo_inputs_of_branch(const pgo_team *team, unsigned rank, const pgo_input *inputs,
                                 size_t count);

/* Tells the leader what became of each input. */
bool pgo_gather_outcomes(pgo_team *team, pgo_input *inputs, size_t count, pgo_error *err);

#endif
