#include "perf/data/scale.h"

#include "base/hash.h"
#include "base/number.h"

/* The kernel drops records that it was not asked for, so a sample may hold fewer than were kept. */
enum { FEWEST_BRANCHES_KEPT = 8 };

static double executions_of(pgo_perf_measures sample)
{
    if (sample.branch_count == 0) {
        double cycles = (double)sample.period * (sample.is_by_software ? PGO_CYCLES_PER_NS : 1);
        return cycles * PGO_INSTRUCTIONS_PER_CYCLE;
    }
    if (sample.is_by_software)
        return (double)sample.weight;
    return (double)sample.period / (double)(pgo_max(sample.branch_count, FEWEST_BRANCHES_KEPT) - 1);
}

/* Rounded up or down at random, so that the sum is right though each may be below 1. */
uint64_t pgo_perf_scaled_weight(pgo_perf_measures sample)
{
    uint64_t chance = pgo_hash_u64(sample.seed) % PGO_EXECUTIONS_PER_COUNT;
    return (uint64_t)((executions_of(sample) + (double)chance) / PGO_EXECUTIONS_PER_COUNT);
}
