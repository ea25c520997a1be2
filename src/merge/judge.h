/* Whether a merge may go on, now that it is known what became of each input. */
#ifndef PGO_MERGE_JUDGE_H
#define PGO_MERGE_JUDGE_H

#include "merge/request.h"

/* Warns of what was left out, and fails if that is more than the request allows. */
bool pgo_judge_inputs(const pgo_merge_request *request, const pgo_inputs *inputs, pgo_failure *err);

#endif
