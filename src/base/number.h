/* Integers: loading and storing them at any alignment, and arithmetic that cannot wrap. */
#ifndef PGO_BASE_NUMBER_H
#define PGO_BASE_NUMBER_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PGO_DEFINE_ACCESS(bits)                                                                    \
    static inline uint##bits##_t pgo_load##bits(const void *at, bool big_endian)                   \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, at, sizeof value);                                                          \
        return big_endian ? be##bits##toh(value) : le##bits##toh(value);                           \
    }                                                                                              \
    static inline uint##bits##_t pgo_le##bits(const void *at)                                      \
    {                                                                                              \
        return pgo_load##bits(at, false);                                                          \
    }                                                                                              \
    static inline void pgo_store_le##bits(void *at, uint##bits##_t value)                          \
    {                                                                                              \
        value = htole##bits(value);                                                                \
        memcpy(at, &value, sizeof value);                                                          \
    }

/* pgo_load16(at, big_endian), pgo_le16(at), pgo_store_le16(at, value), and so on. */
PGO_DEFINE_ACCESS(16)
PGO_DEFINE_ACCESS(32)
PGO_DEFINE_ACCESS(64)

static inline uint64_t pgo_add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t pgo_mul_saturating(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t pgo_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t pgo_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* 0 if the whole is. */
static inline double pgo_share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* -1, 0 or 1, for comparison functions. */
static inline int pgo_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Comparison functions for arrays of plain numbers. */
static inline int pgo_order_u32(const void *a, const void *b)
{
    return pgo_compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int pgo_order_u64(const void *a, const void *b)
{
    return pgo_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The bytes that bring `size` to a multiple of 8. */
static inline uint64_t pgo_padding8(uint64_t size)
{
    return -size & 7;
}

#endif
