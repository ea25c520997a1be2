/* The loops that every byte of an input passes through, for each instruction set.
 * All sets give the same results; the portable one is the definition. */
#ifndef PGO_INSTR_KERNELS_H
#define PGO_INSTR_KERNELS_H

#include "base/cpu.h"
#include "base/str.h"

enum { PGO_BLOCK_COUNTERS = 64 };

/* XXH3's 128 bits: equal digests are taken for equal bytes. */
typedef struct pgo_digest {
    uint64_t low, high;
} pgo_digest;

static inline bool pgo_digest_equal(pgo_digest a, pgo_digest b)
{
    return a.low == b.low && a.high == b.high;
}

typedef struct pgo_kernels {
    /* Sets bit i of masks[b] if eight-byte counter 64 * b + i is not zero. Any alignment. */
    void (*find_counts)(const uint8_t *counters, size_t blocks, uint64_t *masks);
    pgo_digest (*digest)(const void *data, size_t size);

    /* pgo_md5 of each name. The more names at once, the quicker. */
    void (*hash_names)(const pgo_str *names, size_t count, uint64_t *md5s);
} pgo_kernels;

/* `isa` must be available. */
const pgo_kernels *pgo_kernels_for(pgo_isa isa);

extern const pgo_kernels pgo_kernels_avx2, pgo_kernels_avx512, pgo_kernels_neon;

#endif
