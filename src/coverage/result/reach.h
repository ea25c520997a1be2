/* Which points each run reaches.
 *
 * Most counts are differences of counters, so a run's expressions must be evaluated. That is done
 * only for the functions that ran in it, and the links of their mappings lead on to the points. So
 * time and memory follow what ran, and not the runs times the size of the programs. */
#ifndef PGO_COVERAGE_RESULT_REACH_H
#define PGO_COVERAGE_RESULT_REACH_H

#include "coverage/result/measure.h"

typedef struct pgo_cov_reach_request {
    const pgo_cov_programs *programs;
    const pgo_cov_inputs *inputs;
    const pgo_cov_profiles *profiles; /* with runs, and attributed */
    const pgo_cov_links *links;       /* in any number of lists, with the result's points */
    size_t list_count;
    unsigned threads;
} pgo_cov_reach_request;

/* Sets the runs of the result, whose files are complete. */
bool pgo_cov_find_reach(pgo_cov_result *result, const pgo_cov_reach_request *request,
                        pgo_failure *err);

#endif
