/* The sizes of the hash tables in an indexed profile, of its records and of its MemProf section. */
#ifndef PGO_PROFILE_HASH_TABLE_H
#define PGO_PROFILE_HASH_TABLE_H

#include <stddef.h>

/* LLVM's order is that of a table which starts at PGO_FIRST_BUCKETS, takes keys at the head of
 * their chains, doubles when it is three quarters full, and is cut to fit at the end. Each of those
 * moves reverses every chain. */
enum { PGO_FIRST_BUCKETS = 64 };

static inline size_t pgo_keys_before_doubling(size_t buckets)
{
    return buckets / 4 * 3 - 1;
}

static inline size_t pgo_bucket_count_for(size_t keys)
{
    size_t count = 1;
    while (keys > 2 && count <= keys * 4 / 3)
        count *= 2;
    return count;
}

#endif
