#include "profile/summary.h"

#include "base/radix_sort.h"

const uint32_t pgo_default_cutoffs[PGO_DEFAULT_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

bool pgo_histogram_merge(pgo_histogram *histogram, const pgo_histogram *other, pgo_failure *err)
{
    /* Filling a smaller table in the order of a larger one would pile the keys up. */
    if (!pgo_map_reserve(histogram, other->capacity / 2, err))
        return false;
    size_t position = 0;
    for (const pgo_map_entry *entry; (entry = pgo_map_next(other, &position));) {
        uint64_t *times = pgo_map_insert(histogram, entry->key, err);
        if (!times)
            return false;
        *times += entry->value;
    }
    return true;
}

/* total * cutoff / scale, in two parts so that the product cannot wrap. */
static uint64_t share_of(uint64_t total, uint32_t cutoff)
{
    return total / PGO_CUTOFF_SCALE * cutoff + total % PGO_CUTOFF_SCALE * cutoff / PGO_CUTOFF_SCALE;
}

/* Counts are summed from the largest down, and each cutoff notes how far that had to go to reach
 * its share of the total. The cutoffs rise, so one pass serves them all. */
bool pgo_histogram_cutoffs(const pgo_histogram *histogram, uint64_t total, const uint32_t *cutoffs,
                           size_t count, pgo_cutoff_entry *entries, pgo_failure *err)
{
    uint64_t *keys = PGO_NEW(uint64_t, 2 * histogram->count, err);
    if (!keys)
        return false;
    uint64_t *times = keys + histogram->count;
    size_t bin_count = 0, position = 0;
    for (const pgo_map_entry *entry; (entry = pgo_map_next(histogram, &position)); bin_count++) {
        keys[bin_count] = entry->key;
        times[bin_count] = entry->value;
    }
    uint32_t *order = pgo_rank_falling(keys, bin_count, err);
    if (!order) {
        free(keys);
        return false;
    }

    pgo_cutoff_entry reached = {0};
    uint64_t sum = 0;
    for (size_t i = 0, bin = 0; i < count; i++) {
        for (; bin < bin_count && sum < share_of(total, cutoffs[i]); bin++) {
            reached.min_count = keys[order[bin]];
            reached.counts += times[order[bin]];
            sum += keys[order[bin]] * times[order[bin]];
        }
        reached.cutoff = cutoffs[i];
        entries[i] = reached;
    }
    free(order);
    free(keys);
    return true;
}

uint64_t pgo_cutoff_threshold(const pgo_cutoff_entry *entries, size_t count, uint32_t cutoff)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].cutoff >= cutoff)
            return entries[i].min_count;
    return 0;
}

uint64_t pgo_threshold_count(const pgo_cutoff_entry *entries, size_t count, pgo_threshold rule)
{
    if (rule.is_fixed)
        return rule.count;
    return rule.cutoff ? pgo_cutoff_threshold(entries, count, rule.cutoff) : UINT64_MAX;
}

void pgo_put_cutoffs(pgo_buffer *out, const pgo_cutoff_entry *entries, size_t count,
                     uint64_t blocks)
{
    pgo_put(out, "Detailed summary:\n");
    /* Single precision, because the last digit must round as in LLVM's output. */
    for (const pgo_cutoff_entry *e = entries; e < entries + count; e++)
        pgo_putf(out,
                 "%" PRIu64 " blocks (%.2f%%) with count >= %" PRIu64
                 " account for %0.6g%% of the total counts.\n",
                 e->counts, blocks ? 100.0F * (float)e->counts / (float)blocks : 0.0F, e->min_count,
                 100.0F * (float)e->cutoff / PGO_CUTOFF_SCALE);
}
