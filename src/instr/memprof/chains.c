#include "instr/memprof/chains.h"

#include <string.h>

/* Sorts by bucket, with the order inside each one reversed. */
static bool rehash(pgo_chain_entry *entries, size_t count, size_t buckets, pgo_error *err)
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

/* LLVM adds at the head of a chain. Its table starts with 64 buckets, doubles just before it is
 * three quarters full, and is cut to fit at the end; each move reverses the chains. */
size_t pgo_arrange_chains(pgo_chain_entry *entries, size_t count, pgo_error *err)
{
    size_t buckets = 1, grown = 64;
    while (count > 2 && buckets <= count * 4 / 3)
        buckets *= 2;
    for (; count >= grown / 4 * 3; grown *= 2)
        rehash(entries, grown / 4 * 3 - 1, grown, err);
    if (grown != buckets)
        rehash(entries, count, grown, err);
    return rehash(entries, count, buckets, err) ? buckets : 0;
}
