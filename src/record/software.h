/* The software source: samples with branch records, on a processor that keeps none.
 *
 * At random moments we see which of the program's threads each processor is running, and set that
 * thread a timer that fires once, almost at once. A follower (follower.h) turns the sample into
 * branches. Nothing traces, signals or stops the program.
 *
 * A timer that threads inherit would be simpler, but it starts anew in each, so that one that lives
 * for less than a period is never sampled. One for the whole processor needs privileges. */
#ifndef PGO_RECORD_SOFTWARE_H
#define PGO_RECORD_SOFTWARE_H

#include "record/options.h"
#include "record/sampler.h"

typedef struct pgo_software pgo_software;

/* Fails if this processor's code cannot be followed, or the program's memory cannot be read. The
 * result drains the sampler, which must outlive it. */
pgo_software *pgo_software_start(const pgo_sampler *sampler, const pgo_record_options *options,
                                 pgo_perf_writer *writer, pgo_failure *err);

/* Does what is due, and returns the time at which to call it again. */
uint64_t pgo_software_run(pgo_software *software, pgo_failure *err);

/* Writes the last samples, and frees it. */
void pgo_software_finish(pgo_software *software);

#endif
