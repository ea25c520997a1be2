/* What /proc tells of a running process, and what we ask of the scheduler for our own. */
#ifndef PGO_RECORD_PROCESS_H
#define PGO_RECORD_PROCESS_H

#include "base/alloc.h"

#include <sys/types.h>

typedef PGO_VEC(pid_t) pgo_threads;

bool pgo_list_threads(pid_t pid, pgo_threads *threads, pgo_failure *err);

/* Finds the first line that starts with `prefix`, and gives the rest of it. */
bool pgo_find_line(const char *path, const char *prefix, char *rest, int size);

/* The processor that a thread is running on or waiting for; -1 if it sleeps or is gone. */
int pgo_thread_processor(pid_t thread);

/* A number in the thread's status, such as "Tgid"; 0 if the thread is gone. */
uint64_t pgo_thread_status(pid_t thread, const char *name, int base);

/* The value of a setting under /proc/sys, such as "kernel/perf_event_paranoid". */
long pgo_kernel_setting(const char *name, long otherwise);

/* The clock of the records, in nanoseconds. */
uint64_t pgo_record_time(void);

/* These two are wishes of the calling thread, which the kernel may refuse. */
void pgo_stay_on_processor(int cpu);

/* Since Linux 6.12, a thread that asks for shorter turns than the one running gets the processor as
 * soon as it wakes, and no greater share of it. */
void pgo_ask_for_turns_of(uint64_t nanoseconds);

#endif
