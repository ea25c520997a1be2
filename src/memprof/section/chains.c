#include "memprof/section/chains.h"

#include "base/alloc.h"
#include "profile/hash_table.h"

#include <string.h>

/* Sorts by bucket, with the order inside each one reversed. */
static bool rehash(pgo_chain_entry *entries, size_t count, size_t buckets, pgo_failure *err)
{
    size_t *ends = PGO_NEW(size_t, buckets, err);
    pgo_chain_entry *sorted = ends ? PGO_NEW(pgo_chain_entry, count, err) : NULL;
    if (sorted && count) {
        for (size_t i = 0; i < count; i++)
            ends[entries[i].key & (buckets - 1)]++;
        for (size_t i = 1; i < buckets; i++)
            ends[i] += ends[i - 1];
        for (size_t i = 0; i < count; i++)
            sorted[--ends[entries[i].key & (buckets - 1)]] = entries[i];
        memcpy(entries, sorted, count * sizeof *entries);
    }
    free(ends);
    free(sorted);
    return pgo_ok(err);
}

/* The keys come in LLVM's order already, so replaying its moves takes linear time. */
size_t pgo_arrange_chains(pgo_chain_entry *entries, size_t count, pgo_failure *err)
{
    size_t buckets = pgo_bucket_count_for(count), grown = PGO_FIRST_BUCKETS;
    for (; grown < buckets; grown *= 2)
        rehash(entries, pgo_keys_before_doubling(grown), grown, err);
    if (grown != buckets)
        rehash(entries, count, grown, err);
    return rehash(entries, count, buckets, err) ? buckets : 0;
}
