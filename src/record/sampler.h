/* The events that the kernel writes a recording's records for: the mappings and forks of the
 * program, and for all sources but the software one its samples. */
#ifndef PGO_RECORD_SAMPLER_H
#define PGO_RECORD_SAMPLER_H

#include "record/events.h"
#include "record/options.h"
#include "record/writer.h"

typedef struct pgo_sampler {
    pgo_record_source source;
    unsigned frequency;
    struct perf_event_attr attr; /* of the samples in the recording */
    pgo_processors processors;
    pgo_events events;
} pgo_sampler;

/* For one source, which is not `auto`. A command's sampling starts when it calls exec. Close the
 * sampler whether or not this succeeds. */
bool pgo_sampler_open(pgo_sampler *sampler, const pgo_kernel *kernel,
                      const pgo_record_options *options, const pgo_threads *threads,
                      pgo_failure *err);

/* Tells the observer what is sampled, and how often. */
void pgo_sampler_announce(const pgo_sampler *sampler, const pgo_record_options *options);
void pgo_sampler_drain(pgo_sampler *sampler, pgo_perf_writer *writer);
void pgo_sampler_close(pgo_sampler *sampler);

#endif
