#include "memprof/stats.h"

enum { KEEP, SUM, MIN, MAX, LATEST };
enum { ALLOC_TIME = 7, DEALLOC_TIME = 8, ALLOC_CPU = 12, DEALLOC_CPU = 13 };
enum { OVERLAPS = 15, SAME_ALLOC_CPU = 16, SAME_DEALLOC_CPU = 17 };

const pgo_heap_field pgo_heap_fields[PGO_HEAP_FIELDS] = {
    {"AllocCount", 0, 4, SUM},
    {"TotalAccessCount", 4, 8, SUM},
    {"MinAccessCount", 12, 8, MIN},
    {"MaxAccessCount", 20, 8, MAX},
    {"TotalSize", 28, 8, SUM},
    {"MinSize", 36, 4, MIN},
    {"MaxSize", 40, 4, MAX},
    {"AllocTimestamp", 44, 4, LATEST},
    {"DeallocTimestamp", 48, 4, LATEST},
    {"TotalLifetime", 52, 8, SUM},
    {"MinLifetime", 60, 4, MIN},
    {"MaxLifetime", 64, 4, MAX},
    {"AllocCpuId", 68, 4, LATEST},
    {"DeallocCpuId", 72, 4, LATEST},
    {"NumMigratedCpu", 76, 4, KEEP},
    {"NumLifetimeOverlaps", 80, 4, KEEP},
    {"NumSameAllocCpu", 84, 4, KEEP},
    {"NumSameDeallocCpu", 88, 4, KEEP},
    {"DataTypeId", 92, 8, KEEP},
    {"TotalAccessDensity", 100, 8, SUM},
    {"MinAccessDensity", 108, 4, MIN},
    {"MaxAccessDensity", 112, 4, MAX},
    {"TotalLifetimeAccessDensity", 116, 8, SUM},
    {"MinLifetimeAccessDensity", 124, 4, MIN},
    {"MaxLifetimeAccessDensity", 128, 4, MAX},
    {"AccessHistogramSize", 132, 4, MAX},
    {"AccessHistogram", 136, 8, KEEP},
};

void pgo_heap_set(pgo_heap_stats *stats, unsigned field, uint64_t value)
{
    uint8_t *at = stats->bytes + pgo_heap_fields[field].at;
    if (pgo_heap_fields[field].size == 4)
        pgo_store_le32(at, (uint32_t)pgo_min(value, UINT32_MAX));
    else
        pgo_store_le64(at, value);
}

static uint64_t combine(unsigned rule, uint64_t earlier, uint64_t later)
{
    switch (rule) {
    case SUM:
        return pgo_add_saturating(earlier, later);
    case MIN:
        return pgo_min(earlier, later);
    case MAX:
        return pgo_max(earlier, later);
    case LATEST:
        return later;
    default:
        return earlier;
    }
}

static void count_if(pgo_heap_stats *stats, unsigned field, bool happened)
{
    pgo_heap_set(stats, field, pgo_heap_get(stats, field) + happened);
}

void pgo_heap_add_later(pgo_heap_stats *stats, const pgo_heap_stats *later)
{
    /* These relate each allocation to the one before it, so they see `later` as one more. */
    count_if(stats, OVERLAPS, pgo_heap_get(later, ALLOC_TIME) < pgo_heap_get(stats, DEALLOC_TIME));
    count_if(stats, SAME_ALLOC_CPU,
             pgo_heap_get(later, ALLOC_CPU) == pgo_heap_get(stats, ALLOC_CPU));
    count_if(stats, SAME_DEALLOC_CPU,
             pgo_heap_get(later, DEALLOC_CPU) == pgo_heap_get(stats, DEALLOC_CPU));
    for (unsigned field = 0; field < PGO_HEAP_FIELDS; field++)
        pgo_heap_set(stats, field,
                     combine(pgo_heap_fields[field].rule, pgo_heap_get(stats, field),
                             pgo_heap_get(later, field)));
}

/* The runtime rounds down twice: to hundredths of an access for each byte, and to those for each
 * second of a life that it counts in milliseconds. */
void pgo_heap_derive_density(pgo_heap_stats *stats)
{
    uint64_t count = pgo_max(pgo_heap_get(stats, PGO_HEAP_ALLOC_COUNT), 1);
    uint64_t size = pgo_max(pgo_heap_get(stats, PGO_HEAP_TOTAL_SIZE), 1);
    uint64_t life = pgo_max(pgo_heap_get(stats, PGO_HEAP_TOTAL_LIFETIME) / count, 1);
    uint64_t per_byte =
        pgo_mul_saturating(pgo_heap_get(stats, PGO_HEAP_TOTAL_ACCESSES), 100) / size;
    uint64_t per_second = pgo_mul_saturating(per_byte, 1000) / life;
    pgo_heap_set(stats, PGO_HEAP_TOTAL_DENSITY, pgo_mul_saturating(per_second, count));
}

int pgo_heap_compare(const pgo_heap_stats *a, const pgo_heap_stats *b)
{
#pragma GCC unroll 32 /* which leaves four comparisons at fixed offsets */
    for (unsigned field = 0; field < PGO_HEAP_FIELDS; field++) {
        if (!(PGO_HEAP_CLANG_SCHEMA >> field & 1))
            continue;
        if (pgo_heap_get(a, field) != pgo_heap_get(b, field))
            return pgo_heap_get(a, field) < pgo_heap_get(b, field) ? -1 : 1;
    }
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}
