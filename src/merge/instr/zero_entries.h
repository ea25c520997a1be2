/* The entries of indexed inputs that were found to add nothing but their presence.
 *
 * Most functions do not run, so their entries are the same bytes in one input after another. Such
 * an entry is known again by its digest, without decoding it or touching its name. This is a cache
 * that is replaced rather than grown, which any number of threads may use at once without a lock.
 */
#ifndef PGO_MERGE_INSTR_ZERO_ENTRIES_H
#define PGO_MERGE_INSTR_ZERO_ENTRIES_H

#include "base/kernels/kernels.h"
#include "merge/instr/tally.h"

typedef struct pgo_zero_entry {
    pgo_digest digest;
    pgo_tally *tally;
    _Atomic uint32_t met_from; /* from this input on, the tally needs no meeting */
    uint8_t features;          /* the tally's, which need not be fetched */
    _Atomic uint8_t state;
} pgo_zero_entry;

enum {
    PGO_ZERO_ENTRY_FREE,
    PGO_ZERO_ENTRY_CLAIMED,
    PGO_ZERO_ENTRY_READY,
    PGO_ZERO_ENTRY_PROBES = 8
};

/* A search starts at the low bits of the name's MD5, which is the order of the files. */
typedef struct pgo_zero_entries {
    size_t mask;
    struct pgo_zero_entries *outgrown; /* kept, since a thread may still be using it */
    pgo_zero_entry slots[];
} pgo_zero_entries;

/* Replaces `*cache`, which may be NULL, if it is too small for an input of that many entries. One
 * thread at a time. */
bool pgo_zero_entries_fit(pgo_zero_entries **cache, size_t entries, pgo_failure *err);
void pgo_zero_entries_free(pgo_zero_entries *cache);

/* Does nothing if there is no room near its place. */
void pgo_zero_entries_add(pgo_zero_entries *cache, uint64_t md5, pgo_digest digest,
                          pgo_tally *tally);

static inline void pgo_zero_entries_prefetch(const pgo_zero_entries *cache, uint64_t md5)
{
    pgo_prefetch(&cache->slots[md5 & cache->mask]);
    pgo_prefetch(&cache->slots[(md5 & cache->mask) + 2]);
}

static inline pgo_zero_entry *pgo_zero_entries_find(pgo_zero_entries *cache, uint64_t md5,
                                                    pgo_digest digest)
{
    pgo_zero_entry *slot = &cache->slots[md5 & cache->mask];
    for (const pgo_zero_entry *end = slot + PGO_ZERO_ENTRY_PROBES; slot < end; slot++) {
        uint8_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
        if (state == PGO_ZERO_ENTRY_READY && pgo_digest_equal(slot->digest, digest))
            return slot;
        if (state == PGO_ZERO_ENTRY_FREE)
            break;
    }
    return NULL;
}

#endif
