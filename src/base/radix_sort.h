/* Ordering by 64-bit keys, in linear time. */
#ifndef PGO_BASE_RADIX_SORT_H
#define PGO_BASE_RADIX_SORT_H

#include "base/alloc.h"

/* The indexes of `count` (< 2^32) keys by falling key, and then by rising index. Owned. */
uint32_t *pgo_rank_falling(const uint64_t *keys, size_t count, pgo_failure *err);

#endif
