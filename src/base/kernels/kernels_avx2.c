#include "base/kernels/kernels.h"

#if defined(__x86_64__)
#include "base/kernels/digest.h"
#include "base/kernels/md5_lanes.h"

#include <immintrin.h>

static void find_nonzero(const uint8_t *words, size_t blocks, uint64_t *masks)
{
    for (size_t b = 0; b < blocks; b++) {
        uint64_t zeros = 0;
#pragma GCC unroll 16
        for (unsigned i = 0; i < PGO_BLOCK_WORDS; i += 4, words += 32) {
            __m256i four = _mm256_loadu_si256((const __m256i_u *)words);
            __m256i is_zero = _mm256_cmpeq_epi64(four, _mm256_setzero_si256());
            zeros |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(is_zero)) << i;
        }
        masks[b] = ~zeros;
    }
}

const pgo_kernels pgo_kernels_avx2 = {find_nonzero, digest, md5_many};
#endif
