/* One kind of event for each thread on each processor, which the threads' children inherit, and a
 * ring for each processor. The kernel maps no ring for an inherited event that is on all of them.
 */
#ifndef PGO_RECORD_EVENTS_H
#define PGO_RECORD_EVENTS_H

#include "record/machine.h"
#include "record/process.h"
#include "record/ring.h"

/* Set the first four fields, start the rest at zero, and close it. */
typedef struct pgo_events {
    const pgo_kernel *kernel;
    const pgo_threads *threads;
    size_t ring_size;
    pgo_ring_kind ring_kind;
    PGO_VEC(int) fds;
    PGO_VEC(pgo_ring) rings;
} pgo_events;

/* Adds the events of one processor, and their ring. Returns 0, or the errno with which the kernel
 * refused them; ESRCH only if all threads have ended. Other failures are in `err`. */
int pgo_events_open(pgo_events *events, const struct perf_event_attr *attr, int cpu,
                    pgo_failure *err);

/* Whether the threads and all that they started have ended. */
bool pgo_events_have_ended(const pgo_events *events);

/* They can then be opened anew. */
void pgo_events_close(pgo_events *events);

/* Sets the failure for a refusal to sample with `what`, with its remedy. Returns false. */
bool pgo_explain_refusal(int cause, const char *what, bool is_hardware, pgo_failure *err);

#endif
