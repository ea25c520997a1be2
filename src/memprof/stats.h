/* The statistics of one allocation context: LLVM's MemInfoBlock.
 *
 * Each release has only appended fields, so one packed layout serves every raw version as a prefix.
 * An indexed profile stores a chosen set of them, its schema, and numbers them from 1. */
#ifndef PGO_MEMPROF_STATS_H
#define PGO_MEMPROF_STATS_H

#include "base/cpu.h"
#include "base/number.h"

/* Positions in pgo_heap_fields. */
enum {
    PGO_HEAP_ALLOC_COUNT = 0,
    PGO_HEAP_TOTAL_ACCESSES = 1,
    PGO_HEAP_TOTAL_SIZE = 4,
    PGO_HEAP_TOTAL_LIFETIME = 9,
    PGO_HEAP_TOTAL_DENSITY = 22, /* hundredths of an access for each byte and second, summed */
    PGO_HEAP_HISTOGRAM_SIZE = 25,
    PGO_HEAP_HISTOGRAM = 26, /* a pointer in the process that wrote it */
};

/* How many fields there are from LLVM 14, 16 and 19 on. */
enum { PGO_HEAP_FIELDS_14 = 19, PGO_HEAP_FIELDS_16 = 25, PGO_HEAP_FIELDS = 27 };

/* A set of fields, a bit for each. */
typedef uint32_t pgo_heap_schema;

enum {
    PGO_HEAP_CLANG_SCHEMA = 1 << PGO_HEAP_ALLOC_COUNT | 1 << PGO_HEAP_TOTAL_SIZE |
                            1 << PGO_HEAP_TOTAL_LIFETIME | 1 << PGO_HEAP_TOTAL_DENSITY
};

static inline pgo_heap_schema pgo_heap_first_fields(unsigned count)
{
    return ((pgo_heap_schema)1 << count) - 1;
}

typedef struct pgo_heap_field {
    const char *name;
    uint8_t at, size;
    uint8_t rule; /* how two dumps of one process combine */
} pgo_heap_field;

extern const pgo_heap_field pgo_heap_fields[PGO_HEAP_FIELDS];

typedef struct pgo_heap_stats {
    uint8_t bytes[144];
} pgo_heap_stats;

static inline uint64_t pgo_heap_get(const pgo_heap_stats *stats, unsigned field)
{
    const uint8_t *at = stats->bytes + pgo_heap_fields[field].at;
    return pgo_heap_fields[field].size == 4 ? pgo_le32(at) : pgo_le64(at);
}

static inline void pgo_heap_prefetch(const pgo_heap_stats *stats)
{
    for (size_t at = 0; at < sizeof stats->bytes; at += 64)
        pgo_prefetch(stats->bytes + at);
}

/* A value too large for the field becomes the largest that it holds. */
void pgo_heap_set(pgo_heap_stats *stats, unsigned field, uint64_t value);

/* Adds what the same process dumped later for the same context, all but the histogram. */
void pgo_heap_add_later(pgo_heap_stats *stats, const pgo_heap_stats *later);

/* Sets the density, which LLVM 14 and 15 did not measure, to what a later runtime would give if all
 * allocations of the context were like their average. For a single allocation that is exact. */
void pgo_heap_derive_density(pgo_heap_stats *stats);

/* A total order. Dropping the fields that Clang does not use keeps a sorted list sorted. */
int pgo_heap_compare(const pgo_heap_stats *a, const pgo_heap_stats *b);

#endif
