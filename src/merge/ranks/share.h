/* Sharing out the inputs of a merge among ranks. outcomes.h says what each rank then has. */
#ifndef PGO_MERGE_RANKS_SHARE_H
#define PGO_MERGE_RANKS_SHARE_H

#include "merge/ranks/group.h"
#include "profile/inputs.h"

/* The leader has gathered files that all ranks can reach. Each gets a range of about equal size:
 * neighbours in a list tend to come from one program, whose layout few ranks then decode. */
bool pgo_inputs_deal(pgo_inputs *inputs, pgo_rank_group *ranks, pgo_failure *err);

/* Each rank has gathered files of its own. Of the ranks on one host that have the same file, the
 * lowest keeps it. The leader knows the files of the others as "HOST:PATH". */
bool pgo_inputs_pool(pgo_inputs *inputs, pgo_rank_group *ranks, pgo_failure *err);

#endif
