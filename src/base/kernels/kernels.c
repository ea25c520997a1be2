#include "base/kernels/kernels.h"

const pgo_kernels *pgo_kernels_for(pgo_isa isa)
{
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
        return &pgo_kernels_portable;
    }
}
