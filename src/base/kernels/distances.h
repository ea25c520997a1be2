/* The distance kernel in plain C, which compilers turn into SSE2 or NEON. */
#ifndef PGO_BASE_KERNELS_DISTANCES_H
#define PGO_BASE_KERNELS_DISTANCES_H

#include "base/kernels/kernels.h"

#include <stdlib.h>

static inline void distances(const uint8_t *const *rows, size_t count, size_t width,
                             const uint8_t *a, const uint8_t *b, pgo_distances *found)
{
    for (size_t r = 0; r < count; r++) {
        int to_a = 0, to_b = 0;
        for (size_t block = 0; block < width; block += PGO_ROW_BLOCK) {
#pragma GCC unroll 4
            for (size_t i = 0; i < PGO_ROW_BLOCK; i++) { /* a fixed count makes it vector code */
                to_a += abs(rows[r][block + i] - a[block + i]);
                to_b += abs(rows[r][block + i] - b[block + i]);
            }
        }
        found[r] = (pgo_distances){(uint32_t)to_a, (uint32_t)to_b};
    }
}

#endif
