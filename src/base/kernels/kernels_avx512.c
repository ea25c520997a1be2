#include "base/kernels/kernels.h"

#if defined(__x86_64__)
#include "base/kernels/digest.h"
#include "base/kernels/md5_lanes.h"

#include <immintrin.h>

static void find_nonzero(const uint8_t *words, size_t blocks, uint64_t *masks)
{
    uint8_t *mask_bytes = (uint8_t *)masks;
    for (size_t i = 0; i < blocks * sizeof *masks; i++, words += 64) {
        __m512i eight = _mm512_loadu_si512(words);
        mask_bytes[i] = _mm512_test_epi64_mask(eight, eight);
    }
}

const pgo_kernels pgo_kernels_avx512 = {find_nonzero, digest, md5_many};
#endif
