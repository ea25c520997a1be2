/* Hash functions: the one that the formats prescribe for names, and quick ones for our tables. */
#ifndef PGO_BASE_HASH_H
#define PGO_BASE_HASH_H

#include "base/str.h"

/* The first eight bytes of the MD5, little-endian: how profiles refer to a name. */
uint64_t pgo_md5(pgo_str name);

/* For tables in memory; never stored. */
uint64_t pgo_hash_bytes(const void *data, size_t size);

static inline uint64_t pgo_hash_u64(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
    return value ^ value >> 32;
}

static inline uint64_t pgo_hash_pair(uint64_t a, uint64_t b)
{
    return pgo_hash_u64(pgo_hash_u64(a) + b);
}

#endif
