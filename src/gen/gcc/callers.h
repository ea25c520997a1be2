/* Callers for the functions that were seen running, but never being called.
 *
 * A function that runs long for each call has many samples, and its calls and callers have none.
 * GCC shares a function's counts among its clones and inlined copies by the counts of their calls,
 * and takes a copy that gets nothing for cold. So each direct call of such a function is taken to
 * have run once, and so is all of a caller without samples, and so on up. */
#ifndef PGO_GEN_GCC_CALLERS_H
#define PGO_GEN_GCC_CALLERS_H

#include "gen/counts.h"
#include "gen/program.h"

/* Fills the empty `completed` with the ranges and branches of `counts` and those calls, sorted. */
bool pgo_complete_callers(const pgo_program *program, const pgo_counts *counts,
                          pgo_counts *completed, pgo_failure *err);

#endif
