/* The processors that are online, and the events of their performance monitors (PMUs). */
#ifndef PGO_RECORD_MACHINE_H
#define PGO_RECORD_MACHINE_H

#include "base/alloc.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* What a recording asks of the kernel about hardware. Tests put a model in its place. */
typedef struct pgo_kernel {
    const char *root; /* before /sys and /proc */
    int (*open_event)(const struct perf_event_attr *attr, pid_t thread, int cpu);
} pgo_kernel;

extern const pgo_kernel pgo_this_kernel;

/* perf_event_open. */
int pgo_open_event(const struct perf_event_attr *attr, pid_t thread, int cpu);

typedef struct pgo_processor {
    int number;
    /* The type of its PMU where processors differ in theirs, as on hybrid chips; else 0. */
    uint32_t pmu;
    uint32_t taken_branches; /* the raw event that counts them; 0 if we do not know it */
} pgo_processor;

typedef PGO_VEC(pgo_processor) pgo_processors;

bool pgo_list_processors(const pgo_kernel *kernel, pgo_processors *processors, pgo_failure *err);

#endif
