#include "instr/indexed/buckets.h"

#include "base/alloc.h"

#include <string.h>

/* LLVM's order is that of a table which starts at this size, takes the names in sorted order at the
 * head of their chains, and doubles when it is three quarters full, which reverses every chain.
 * That has a closed form: a name that an even number of doublings came after stands towards the
 * front of its bucket, any other towards the back, and in both cases later names stand further out.
 * A table that ends up far too large is shrunk once. */
enum { FIRST_BUCKETS = 64 };

static void find_starts(pgo_buckets *buckets, size_t bucket_count, const uint64_t *md5s,
                        size_t count)
{
    buckets->count = bucket_count;
    memset(buckets->starts, 0, (bucket_count + 1) * sizeof *buckets->starts);
    for (size_t i = 0; i < count; i++)
        buckets->starts[(md5s[i] & (bucket_count - 1)) + 1]++;
    for (size_t b = 0; b < bucket_count; b++)
        buckets->starts[b + 1] += buckets->starts[b];
}

static void shrink(pgo_buckets *buckets, size_t bucket_count, const uint64_t *md5s, size_t count)
{
    uint32_t before[FIRST_BUCKETS], taken[FIRST_BUCKETS] = {0};
    memcpy(before, buckets->order, count * sizeof *before);
    find_starts(buckets, bucket_count, md5s, count);
    for (size_t i = 0; i < count; i++) {
        size_t b = md5s[before[i]] & (bucket_count - 1);
        buckets->order[buckets->starts[b + 1] - ++taken[b]] = before[i];
    }
}

bool pgo_buckets_arrange(pgo_buckets *buckets, const uint64_t *md5s, size_t count, pgo_error *err)
{
    *buckets = (pgo_buckets){0};
    if (count > INT32_MAX)
        return pgo_fail(err, PGO_UNSUPPORTED, "too much profile data: over 2^31 functions");
    size_t wanted = 1;
    while (count > 2 && wanted <= count * 4 / 3)
        wanted *= 2;
    size_t grown = wanted > FIRST_BUCKETS ? wanted : FIRST_BUCKETS;
    buckets->starts = PGO_NEW(uint32_t, grown + 1, err);
    buckets->order = PGO_NEW(uint32_t, count, err);
    uint32_t *taken = PGO_NEW(uint32_t, 2 * grown, err); /* from each front and each back */
    if (buckets->starts && buckets->order && taken) {
        find_starts(buckets, grown, md5s, count);
        bool to_back = false;
        for (size_t i = count, size = grown; i-- > 0;) {
            size_t b = md5s[i] & (grown - 1), placed = taken[2 * b + to_back]++;
            buckets->order[to_back ? buckets->starts[b + 1] - 1 - placed
                                   : buckets->starts[b] + placed] = (uint32_t)i;
            if (size > FIRST_BUCKETS && i + 1 == size / 8 * 3) {
                size /= 2;
                to_back = !to_back;
            }
        }
        if (wanted < grown)
            shrink(buckets, wanted, md5s, count);
    }
    free(taken);
    return pgo_ok(err);
}

void pgo_buckets_free(pgo_buckets *buckets)
{
    free(buckets->starts);
    free(buckets->order);
}
