#include "merge/instr/zero_entries.h"

#include "base/number.h"

enum { MOST_SLOTS = 1 << 24 };

bool pgo_idle_entries_fit(pgo_idle_entries **idle, size_t entries, pgo_error *err)
{
    entries = pgo_min(entries, MOST_SLOTS / 2);
    if (*idle && entries <= (*idle)->mask / 4 * 3)
        return true;
    size_t capacity = 16;
    while (capacity / 2 < entries)
        capacity *= 2;
    pgo_idle_entries *fresh = pgo_alloc_table(
        1, sizeof *fresh + (capacity + PGO_IDLE_PROBES) * sizeof *fresh->slots, err);
    if (!fresh)
        return false;
    fresh->mask = capacity - 1;
    fresh->outgrown = *idle;
    *idle = fresh;
    return true;
}

void pgo_idle_entries_free(pgo_idle_entries *idle)
{
    for (pgo_idle_entries *older; idle; idle = older) {
        older = idle->outgrown;
        free(idle);
    }
}

void pgo_idle_entries_add(pgo_idle_entries *idle, uint64_t md5, pgo_digest digest, pgo_tally *tally,
                          uint8_t features)
{
    pgo_idle_entry *slot = &idle->slots[md5 & idle->mask];
    for (const pgo_idle_entry *end = slot + PGO_IDLE_PROBES; slot < end; slot++) {
        uint8_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
        if (state == PGO_IDLE_READY && pgo_digest_equal(slot->digest, digest))
            return;
        if (state == PGO_IDLE_FREE &&
            atomic_compare_exchange_strong(&slot->state, &state, PGO_IDLE_CLAIMED)) {
            slot->digest = digest;
            slot->tally = tally;
            slot->features = features;
            atomic_store_explicit(&slot->settled_from, UINT32_MAX, memory_order_relaxed);
            atomic_store_explicit(&slot->state, PGO_IDLE_READY, memory_order_release);
            return;
        }
    }
}
