/* The one merge: from a list of inputs of any kind, version and encoding to a file or a model. The
 * command, the library, MPI and every question call it.
 *
 *     pgo_merge_request request = PGO_MERGE_DEFAULTS;
 *     request.from.paths = (pgo_string_list){paths, count};
 *     pgo_merge_result result;
 *     if (pgo_merge(&request, &result, err) && result.instr)
 *         use(result.instr);
 *     pgo_merge_result_free(&result);
 *
 * An input is merged whole or not at all, and the result depends only on the inputs and their
 * weights: not on their order, the threads or the ranks. */
#ifndef PGO_MERGE_MERGE_H
#define PGO_MERGE_MERGE_H

#include "merge/job.h"

/* Free `result` whether or not this succeeds. */
bool pgo_merge(const pgo_merge_request *request, pgo_merge_result *result, pgo_failure *err);
void pgo_merge_result_free(pgo_merge_result *result);

#endif
