/* Running numbered tasks on several threads.
 *
 * Each worker takes the lowest task that nobody has taken. A task is told its worker's number, so
 * that it can use that worker's private tables and arena without a lock; the caller combines them
 * afterwards. No thread outlives the call. */
#ifndef PGO_BASE_WORKERS_H
#define PGO_BASE_WORKERS_H

#include "base/failure.h"

#include <stddef.h>

enum { PGO_MAX_WORKERS = 256 };

/* How many workers to use for `tasks` tasks when `wanted` were asked for (0: one for each core
 * that this process may use). At least 1, and few enough for each to open its files. */
unsigned pgo_worker_count(unsigned wanted, size_t tasks);

/* `worker` is below the worker count, and no two tasks run with the same one at once. */
typedef bool pgo_task(void *context, unsigned worker, size_t task, pgo_failure *err);

/* Runs tasks 0 to count - 1, started in that order, on pgo_worker_count(wanted, count) threads, of
 * which the caller's is one. After a failure no more are started, and the error is that of the
 * lowest task that failed, so it does not depend on the number of threads. */
bool pgo_parallel(unsigned wanted, size_t count, pgo_task *task, void *context, pgo_failure *err);

#endif
