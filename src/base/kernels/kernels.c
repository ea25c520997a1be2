#include "base/kernels/kernels.h"

#include "base/kernels/digest.h"
#include "base/kernels/md5.h"
#include "base/number.h"

static void find_counts(const uint8_t *counters, size_t blocks, uint64_t *masks)
{
    for (size_t b = 0; b < blocks; b++) {
        uint64_t mask = 0;
        for (unsigned i = 0; i < PGO_BLOCK_COUNTERS; i++, counters += 8)
            mask |= (uint64_t)(pgo_le64(counters) != 0) << i;
        masks[b] = mask;
    }
}

const pgo_kernels *pgo_kernels_for(pgo_isa isa)
{
    static const pgo_kernels portable = {find_counts, digest, hash_names};
    switch (isa) {
#if defined(__x86_64__)
    case PGO_ISA_AVX2:
        return &pgo_kernels_avx2;
    case PGO_ISA_AVX512:
        return &pgo_kernels_avx512;
#elif defined(__aarch64__)
    case PGO_ISA_NEON:
        return &pgo_kernels_neon;
#endif
    default:
        return &portable;
    }
}
