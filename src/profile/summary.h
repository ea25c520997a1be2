/* How counts are distributed: the table from which compilers take their hot and cold thresholds.
 * Both kinds of profile carry one. */
#ifndef PGO_PROFILE_SUMMARY_H
#define PGO_PROFILE_SUMMARY_H

#include "base/buffer.h"
#include "base/map.h"

enum {
    PGO_CUTOFF_SCALE = 1000000, /* cutoffs are millionths of the total */
    PGO_HOT_CUTOFF = 990000,
    PGO_COLD_CUTOFF = 999999,
    PGO_DEFAULT_CUTOFF_COUNT = 16,
};

extern const uint32_t pgo_default_cutoffs[PGO_DEFAULT_CUTOFF_COUNT];

/* The `counts` largest counts, each at least `min_count`, make up `cutoff` of the total. */
typedef struct pgo_cutoff_entry {
    uint32_t cutoff;
    uint64_t min_count, counts;
} pgo_cutoff_entry;

/* Count -> how often it occurs. Zeros never reach a cutoff, so they are left out. */
typedef pgo_map pgo_histogram;

static inline bool pgo_histogram_add(pgo_histogram *histogram, uint64_t count, pgo_failure *err)
{
    if (count == 0)
        return true;
    uint64_t *times = pgo_map_insert(histogram, count, err);
    return times && ++*times;
}

bool pgo_histogram_merge(pgo_histogram *histogram, const pgo_histogram *other, pgo_failure *err);

/* Fills one entry for each of `count` ascending cutoffs. */
bool pgo_histogram_cutoffs(const pgo_histogram *histogram, uint64_t total, const uint32_t *cutoffs,
                           size_t count, pgo_cutoff_entry *entries, pgo_failure *err);

/* The `min_count` of the first entry at or past `cutoff`; 0 if there is none. */
uint64_t pgo_cutoff_threshold(const pgo_cutoff_entry *entries, size_t count, uint32_t cutoff);

/* Which counts are hot or cold: those that reach a share of the total, or else a fixed count. */
typedef struct pgo_threshold {
    unsigned cutoff; /* in millionths */
    bool is_fixed;
    uint64_t count;
} pgo_threshold;

uint64_t pgo_threshold_count(const pgo_cutoff_entry *entries, size_t count, pgo_threshold rule);

/* The "Detailed summary:" block of `show`, for a profile with `blocks` counts in all. */
void pgo_put_cutoffs(pgo_buffer *out, const pgo_cutoff_entry *entries, size_t count,
                     uint64_t blocks);

#endif
