/* The one scale of all recordings that `pgokit record` makes: a count is a thousand executions.
 *
 * So profiles from its several sources, rates and machines can be added. Other recordings count
 * samples, as LLVM does. Ours are told by a mark in their event, where the kernel reads nothing.
 * What a sample of ours stands for:
 *
 * - with branches from software: the executions of each range, in its weight;
 * - with branches from hardware: its period, in taken branches, shared among its ranges;
 * - an address: its period, in nanoseconds or cycles, at the speed of average code. */
#ifndef PGO_PERF_DATA_SCALE_H
#define PGO_PERF_DATA_SCALE_H

#include <stdbool.h>
#include <stdint.h>

#define PGO_PERF_SCALE_MARK UINT64_C(0x3174696b6f6770) /* "pgokit1", in config2 */

enum { PGO_EXECUTIONS_PER_COUNT = 1000 };

/* Of a usual processor. A faster one has all of its counts too low, and by the same factor. */
#define PGO_CYCLES_PER_NS 3.5
#define PGO_INSTRUCTIONS_PER_CYCLE 2.5

typedef struct pgo_perf_measures {
    uint64_t period, weight, branch_count;
    bool is_by_software; /* its event is a timer, and no counter of the processor's */
    uint64_t seed;       /* of the rounding */
} pgo_perf_measures;

/* The counts that a sample adds to each of its ranges and branches; or for an address, to all
 * instructions together. */
uint64_t pgo_perf_scaled_weight(pgo_perf_measures sample);

#endif
