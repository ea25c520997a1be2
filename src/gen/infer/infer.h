/* Execution counts from samples of addresses alone.
 *
 * Such samples measure time, of which an instruction's share varies a hundredfold. But counts obey
 * laws that time does not: what enters a block leaves it, and a function is entered as often as it
 * is called. We look for the counts that keep those laws and best explain the samples. */
#ifndef PGO_GEN_INFER_INFER_H
#define PGO_GEN_INFER_INFER_H

#include "base/map.h"
#include "gen/counts.h"
#include "gen/infer/graph.h"

/* What an address sample adds to the counts of all instructions together, if its recording has no
 * scale. That leaves room for the shares of a single sample. */
enum { PGO_UNSCALED_WEIGHT = 1000 };

/* From `hits`, adds a range for each block that ran and a branch for
 * each call. `*shortfall` is how many times as many samples a good profile needs. */
bool pgo_infer_counts(const pgo_program *program, const pgo_hits *hits, unsigned threads,
                      pgo_counts *counts, double *shortfall, pgo_failure *err);

#endif
