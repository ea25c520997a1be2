/* Hash functions: MD5, which file formats prescribe, and quick ones for tables in memory. */
#ifndef PGO_BASE_HASH_H
#define PGO_BASE_HASH_H

#include "base/str.h"

enum { PGO_MD5_SIZE = 16 };

void pgo_md5_digest(pgo_str message, uint8_t digest[PGO_MD5_SIZE]);

/* The first eight bytes of the digest, little-endian. For many messages, see kernels/kernels.h. */
uint64_t pgo_md5(pgo_str message);

/* For tables in memory; never stored. */
uint64_t pgo_hash_bytes(const void *data, size_t size);

/* Multiplying by 2^64 over the golden ratio carries each bit upwards, and the shifts bring the high
 * half down to the bits that a table uses. Each step can be undone, so no two values collide. */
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
