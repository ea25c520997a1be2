/* The kernel's side of a recording: an event for each thread on each processor, which the threads'
 * children inherit, and a ring of records for each processor. */
#ifndef PGO_RECORD_SAMPLER_H
#define PGO_RECORD_SAMPLER_H

#include "record/options.h"
#include "record/process.h"
#include "record/writer.h"

typedef struct pgo_ring {
    int fd;
    struct perf_event_mmap_page *control; /* followed by the records */
} pgo_ring;

typedef struct pgo_sampler {
    pgo_record_source source;
    unsigned frequency;
    struct perf_event_attr attr; /* of the samples in the recording */
    PGO_VEC(int) events;
    PGO_VEC(pgo_ring) rings;
} pgo_sampler;

/* A command's sampling starts when it calls exec. With the software source, the kernel reports
 * only mappings and forks. Close the sampler whether or not this succeeds. */
bool pgo_sampler_open(pgo_sampler *sampler, const pgo_record_options *options,
                      const pgo_threads *threads, pgo_failure *err);
void pgo_sampler_drain(pgo_sampler *sampler, pgo_perf_writer *writer);
void pgo_sampler_close(pgo_sampler *sampler);

/* perf_event_open. */
int pgo_open_event(const struct perf_event_attr *attr, pid_t thread, int cpu);

#endif
