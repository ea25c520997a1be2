/* The software source: a process of ours that follows the program with ptrace, stops each running
 * thread now and then, looks ahead of it, and sends what it saw as a sample with branch records.
 *
 * Being a process, it takes nothing else with it if the look-ahead goes wrong, and when it ends
 * the kernel lets go of every thread without waking it. */
#ifndef PGO_RECORD_TRACER_H
#define PGO_RECORD_TRACER_H

#include "record/sampler.h"

typedef struct pgo_tracer {
    pid_t pid;   /* 0 if there is none */
    int channel; /* -1 once it has ended */
} pgo_tracer;

bool pgo_tracer_start(pgo_tracer *tracer, const pgo_sampler *sampler, const pgo_threads *threads,
                      pgo_failure *err);

/* Writes the samples that are waiting. */
void pgo_tracer_drain(pgo_tracer *tracer, pgo_perf_writer *writer);

/* Ends the tracing and writes the last samples. False if the tracer had died. */
bool pgo_tracer_stop(pgo_tracer *tracer, pgo_perf_writer *writer);

/* The tracer's own process. It sends a pgo_failure on `channel`, and if that is clear, a record in
 * each message until the other side shuts down. Returns whether all went well. */
bool pgo_follow(int channel, const pgo_sampler *sampler, const pgo_threads *threads);

#endif
