/* Finding the old function that each new one comes from. */
#ifndef PGO_CARRY_MATCH_FUNCTIONS_H
#define PGO_CARRY_MATCH_FUNCTIONS_H

#include "carry/job.h"

/* Sets `old` in the new functions, and the job's two tables of names. */
bool pgo_match_functions(pgo_carry_job *job, pgo_failure *err);

#endif
