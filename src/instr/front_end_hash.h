/* What a front-end function hash tells of the compiler that computed it.
 *
 * Clang lists the statements that shape a function, as codes from 1 to 32. Up to ten of them are
 * the hash as they stand, six bits each. For more it takes 64 bits of their MD5, a *digest*. From
 * release 22 on it clears the top four of those when it instruments, and when it is given a profile
 * of indexed version 13 or later.
 *
 * So a short hash is the same everywhere, a wide digest is from before 22, and a narrow one is from
 * 22 or later 16 times out of 17. rustc computes 64-bit hashes in a way of its own, and only for
 * coverage. */
#ifndef PGO_INSTR_FRONT_END_HASH_H
#define PGO_INSTR_FRONT_END_HASH_H

#include "base/str.h"

enum { PGO_FIRST_NARROW_RELEASE = 22 };

/* So many different narrow digests, with no wide one, are an accident once in 256 times, and once
 * in 2^32 times. */
enum { PGO_LIKELY_NARROW = 2, PGO_SURELY_NARROW = 8 };

typedef enum pgo_hash_form {
    PGO_SHORT_HASH = 0,
    PGO_NARROW_DIGEST = 1,
    PGO_WIDE_DIGEST = 2,
} pgo_hash_form;

static inline uint64_t pgo_narrow_hash(uint64_t hash)
{
    return hash & UINT64_MAX >> 4;
}

/* One narrow digest in a thousand reads as a list of codes, and passes for short. */
static inline pgo_hash_form pgo_hash_form_of(uint64_t hash)
{
    const uint64_t ten_ones = 0x041041041041041;
    if (hash != pgo_narrow_hash(hash))
        return PGO_WIDE_DIGEST;
    if (hash >> 42 == 0)
        return PGO_SHORT_HASH;
    uint64_t ones = ten_ones & UINT64_MAX >> __builtin_clzll(hash);
    /* Less one, a code has its sixth bit clear. */
    return (hash - ones) & ones << 5 ? PGO_NARROW_DIGEST : PGO_SHORT_HASH;
}

/* In either of rustc's manglings: "_RN...", "_RI...", or "_ZN...17h", 16 digits and "E". */
static inline bool pgo_is_rust_name(pgo_str name)
{
    enum { HASH_SIZE = 20 };
    if (pgo_str_starts(name, "_RN") || pgo_str_starts(name, "_RI"))
        return true;
    if (name.size < HASH_SIZE || !pgo_str_starts(name, "_ZN"))
        return false;
    const char *hash = name.data + name.size - HASH_SIZE;
    if (memcmp(hash, "17h", 3) != 0 || hash[HASH_SIZE - 1] != 'E')
        return false;
    uint64_t digits;
    return pgo_str_to_u64((pgo_str){hash + 3, 16}, 16, &digits);
}

#endif
