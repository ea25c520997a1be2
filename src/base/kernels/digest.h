/* The digest kernel. xxHash vectorises for the instruction set that includes this file. */
#ifndef PGO_BASE_KERNELS_DIGEST_H
#define PGO_BASE_KERNELS_DIGEST_H

#include "base/kernels/kernels.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline pgo_digest digest(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (pgo_digest){hash.low64, hash.high64};
}

#endif
