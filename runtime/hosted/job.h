/* A *job* is file work that the program must not notice, and that may be asked for anywhere: in any
 * thread, in a signal handler on a small stack, or with no descriptor left. */
#ifndef PGO_RT_JOB_H
#define PGO_RT_JOB_H

#include <limits.h>

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* Returns 0 or -errno, leaving in `path` the name of the file that it failed on. A job that returns
 * -EMFILE or PGO_RT_BUSY must have added nothing to a file, since it is run again. */
typedef int pgo_rt_job(char path[PATH_MAX], const void *argument);

/* Runs a job, one at a time, with signals held back and errno kept, and reports its failure once
 * for the process. While the job is PGO_RT_BUSY, signals arrive between tries. Returns 0 or -1. */
int pgo_rt_run(pgo_rt_job *job, const void *argument);

/* The last error that any module printed. */
extern int pgo_rt_last_report;

#pragma GCC visibility pop

#endif
