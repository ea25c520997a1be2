/* Doing file work without the program noticing, and reaching the other modules of the process.
 *
 * Each module has its own copy of the runtime, with hidden symbols. The copies find each other
 * through an ELF note that holds the address of pgo_rt_answer. */
#ifndef PGO_RT_GUARD_H
#define PGO_RT_GUARD_H

#include <limits.h>

#include "../core/module.h"

#pragma GCC visibility push(hidden)

/* Returns 0 or -errno, leaving in `path` the name of the file that it failed on. */
typedef int pgo_rt_job(char path[PATH_MAX], const void *argument);

/* The module's records are of no known version. */
#define PGO_RT_MISMATCH (-EPROTO)

/* Runs a job, one at a time, with signals held back and errno kept, and reports its failure once
 * for the process. Returns 0 or -1. */
int pgo_rt_run(pgo_rt_job *job, const void *argument);

/* Modules may come from different releases: never renumber these. */
typedef enum { PGO_RT_FLUSH = 1, PGO_RT_REPORTED = 2 } pgo_rt_message;

/* Sends to every other module. Returns 0, or -1 if any of them failed. */
int pgo_rt_tell_others(pgo_rt_message message, uint64_t detail);
int pgo_rt_answer(pgo_rt_message message, uint64_t detail);

/* The answer to PGO_RT_FLUSH: writes what the module has counted, and starts again from zero. */
int pgo_rt_flush(void);

#pragma GCC visibility pop

#endif
