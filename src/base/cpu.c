#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

bool pgo_isa_available(pgo_isa isa)
{
#if defined(__x86_64__)
    if (isa == PGO_ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
    if (isa == PGO_ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == PGO_ISA_NEON)
        return true;
#endif
    return isa == PGO_ISA_PORTABLE;
}

pgo_isa pgo_isa_best(void)
{
    static const char *const names[] = {"portable", "neon", "avx2", "avx512"};
    const char *wanted = getenv("PGOKIT_ISA");
    pgo_isa best = PGO_ISA_PORTABLE;
    for (pgo_isa isa = PGO_ISA_PORTABLE; isa <= PGO_ISA_AVX512; isa++) {
        if (!pgo_isa_available(isa))
            continue;
        best = isa;
        if (wanted && strcmp(wanted, names[isa]) == 0)
            break;
    }
    return best;
}
