#include "merge/instr/zero_entries.h"

#include "base/number.h"

enum { MAX_SLOTS = 1 << 24 };

bool pgo_zero_entries_fit(pgo_zero_entries **cache, size_t entries, pgo_failure *err)
{
    entries = pgo_min(entries, MAX_SLOTS / 2);
    if (*cache && entries <= (*cache)->mask / 4 * 3)
        return true;
    size_t capacity = 16;
    while (capacity / 2 < entries)
        capacity *= 2;
    pgo_zero_entries *fresh = pgo_alloc_table(
        1, sizeof *fresh + (capacity + PGO_ZERO_ENTRY_PROBES) * sizeof *fresh->slots, err);
    if (!fresh)
        return false;
    fresh->mask = capacity - 1;
    fresh->outgrown = *cache;
    *cache = fresh;
    return true;
}

void pgo_zero_entries_free(pgo_zero_entries *cache)
{
    for (pgo_zero_entries *older; cache; cache = older) {
        older = cache->outgrown;
        free(cache);
    }
}

void pgo_zero_entries_add(pgo_zero_entries *cache, uint64_t md5, pgo_digest digest,
                          pgo_tally *tally)
{
    pgo_zero_entry *slot = &cache->slots[md5 & cache->mask];
    for (const pgo_zero_entry *end = slot + PGO_ZERO_ENTRY_PROBES; slot < end; slot++) {
        uint8_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
        if (state == PGO_ZERO_ENTRY_READY && pgo_digest_equal(slot->digest, digest))
            return;
        if (state == PGO_ZERO_ENTRY_FREE &&
            atomic_compare_exchange_strong(&slot->state, &state, PGO_ZERO_ENTRY_CLAIMED)) {
            slot->digest = digest;
            slot->tally = tally;
            slot->features = tally->features;
            atomic_store_explicit(&slot->met_from, UINT32_MAX, memory_order_relaxed);
            atomic_store_explicit(&slot->state, PGO_ZERO_ENTRY_READY, memory_order_release);
            return;
        }
    }
}
