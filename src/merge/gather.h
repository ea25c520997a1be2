/* From the names in a request to the list of files, and with several ranks to each one's share. */
#ifndef PGO_MERGE_GATHER_H
#define PGO_MERGE_GATHER_H

#include "merge/request.h"

/* The request's output and report are kept out of the directories that are scanned. */
bool pgo_gather_inputs(const pgo_merge_request *request, pgo_inputs *inputs, pgo_failure *err);

#endif
