#include "instr/merge/idle_entries.h"

enum { MOST_SLOTS = 1 << 24 };

bool pgo_idle_entries_init(pgo_idle_entries *idle, size_t expected, pgo_error *err)
{
    size_t capacity = 16;
    while (capacity / 2 < expected && capacity < MOST_SLOTS)
        capacity *= 2;
    idle->mask = capacity - 1;
    idle->slots = pgo_alloc_table(capacity + PGO_IDLE_PROBES, sizeof *idle->slots, err);
    return idle->slots != NULL;
}

void pgo_idle_entries_add(const pgo_idle_entries *idle, uint64_t md5, pgo_digest digest,
                          pgo_tally *tally, uint8_t features)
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
