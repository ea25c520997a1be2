/* What every file of the runtime needs, in place of libc. */
#ifndef PGO_RT_BASE_H
#define PGO_RT_BASE_H

/* Even when it optimises for size, GCC makes this code about 5% longer with these passes, and
 * turns its loops into calls of libc. */
#ifndef __clang__
#pragma GCC optimize("no-inline-functions-called-once", "no-move-loop-invariants",                 \
                     "no-shrink-wrap", "no-thread-jumps", "no-tree-dominator-opts",                \
                     "no-tree-loop-im", "no-tree-scev-cprop", "no-tree-tail-merge",                \
                     "no-tree-loop-distribute-patterns")
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../include/pgokit_rt.h"

#pragma GCC visibility push(hidden)

/* Never test such a symbol against NULL: in a PIE, gold gives a missing one the module's load
 * address. Bounds come in pairs, which are then equal. Anything else needs a weak definition. */
#define PGO_RT_WEAK __attribute__((weak, visibility("hidden")))

/* For a large buffer, which must not be static. Linkers put such symbols after all other zeroed
 * variables, and so those share one page, which saves every process some page faults. */
#define PGO_RT_LARGE __attribute__((common, visibility("hidden")))

#ifdef __linux__
#define PGO_RT_HAS_SYSTEM 1
#else
#define PGO_RT_HAS_SYSTEM 0
#endif

/* Cortex-M0 and the like have no atomic instructions, and one core. */
#define PGO_RT_HAS_ATOMICS (__GCC_ATOMIC_POINTER_LOCK_FREE == 2)
#if PGO_RT_HAS_ATOMICS
#define PGO_RT_ACQUIRE(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define PGO_RT_RELEASE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#else
#define PGO_RT_ACQUIRE(place) (__atomic_signal_fence(__ATOMIC_SEQ_CST), *(place))
#define PGO_RT_RELEASE(place, value) (__atomic_signal_fence(__ATOMIC_SEQ_CST), *(place) = (value))
#endif

/* A profile in a caller's buffer, and any of raw version 7, has no alignment. */
typedef uint64_t pgo_rt_u64 __attribute__((aligned(1), may_alias));
typedef uint32_t pgo_rt_u32 __attribute__((aligned(1), may_alias));
typedef uintptr_t pgo_rt_address __attribute__((aligned(1), may_alias));

typedef struct {
    uint8_t *at;
    size_t size;
} pgo_rt_span;

void pgo_rt_copy(void *to, const void *from, size_t size);
/* All bytes of `word` must be equal. */
void pgo_rt_fill(void *to, size_t size, uint64_t word);

/* The bytes that bring `size` to a multiple of `unit`, a power of two. */
static inline size_t pgo_rt_padding(size_t size, size_t unit)
{
    return -size & (unit - 1);
}

#pragma GCC visibility pop

#endif
