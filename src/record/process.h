/* What /proc tells of a running process. */
#ifndef PGO_RECORD_PROCESS_H
#define PGO_RECORD_PROCESS_H

#include "base/alloc.h"

#include <sys/types.h>

typedef PGO_VEC(pid_t) pgo_threads;

bool pgo_list_threads(pid_t pid, pgo_threads *threads, pgo_failure *err);

/* A number in the thread's status, such as "Tgid"; 0 if the thread is gone. */
uint64_t pgo_thread_status(pid_t thread, const char *name, int base);

/* The value of a setting under /proc/sys, such as "kernel/perf_event_paranoid". */
long pgo_kernel_setting(const char *name, long otherwise);

/* The clock of the records, in nanoseconds. */
uint64_t pgo_record_time(void);

#endif
