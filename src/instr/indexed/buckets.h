/* The order of the names in an indexed profile's hash table.
 *
 * Any order within a bucket would be valid. We choose the one that llvm-profdata produces, so that
 * the two tools write the same bytes and `show` lists functions alike. The table is cut into parts
 * that fit the cache, and that threads can work on side by side. */
#ifndef PGO_INSTR_INDEXED_BUCKETS_H
#define PGO_INSTR_INDEXED_BUCKETS_H

#include "instr/model.h"
#include "profile/hash_table.h"

enum { PGO_PART_BITS = 12, PGO_BUCKETS_PER_PART = 1 << PGO_PART_BITS };

/* Arrays with an item for each function, in any one order. */
typedef struct pgo_bucket_input {
    const pgo_function *functions;
    size_t count;
    uint64_t *md5s, *sizes; /* of the name, and of its whole entry in the file */
    uint8_t *sides;         /* whether the name goes towards the front or the back of its bucket */
} pgo_bucket_input;

typedef struct pgo_bucket_entry {
    pgo_function function;
    uint64_t size : 45;
    uint64_t bucket : PGO_PART_BITS; /* within its part */
    uint64_t rank : 7;               /* within its bucket */
} pgo_bucket_entry;

typedef struct pgo_bucket_part {
    pgo_bucket_entry *entries;
    size_t count;
    uint64_t offset; /* in bytes, from the first bucket */
} pgo_bucket_part;

typedef struct pgo_buckets {
    size_t count;  /* a power of two; a name is in bucket (MD5 mod count) */
    uint64_t size; /* in bytes */
    pgo_bucket_part *parts;
    size_t part_count;
    pgo_bucket_entry *entries;
} pgo_buckets;

/* Fills in `sides`, from `functions` alone. */
bool pgo_buckets_choose_sides(const pgo_bucket_input *input, pgo_failure *err);

/* Deals the functions to their parts. Free the result whatever this returns. */
bool pgo_buckets_arrange(pgo_buckets *buckets, const pgo_bucket_input *input, pgo_failure *err);

/* Puts the entries of a part in the order of the file. */
bool pgo_bucket_part_sort(pgo_bucket_part *part, pgo_failure *err);

/* The position after the last entry of the bucket that has entry `at` of a sorted part. */
static inline size_t pgo_bucket_end(const pgo_bucket_part *part, size_t at)
{
    size_t end = at + 1;
    while (end < part->count && part->entries[end].bucket == part->entries[at].bucket)
        end++;
    return end;
}

void pgo_buckets_free(pgo_buckets *buckets);

#endif
