/* A module is one executable or shared library, as the compiler instrumented it: a record for
 * each function, and the counters, bitmaps and names that the records refer to, each in a section.
 *
 * The raw version decides a record's shape. IR instrumentation states its version; the front end
 * does not, so there the version is the one under which every record makes sense. */
#ifndef PGO_RT_MODULE_H
#define PGO_RT_MODULE_H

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

#define PGO_RT_WEAK __attribute__((weak, visibility("hidden")))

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

#define PGO_RT_MAGIC (sizeof(void *) == 8 ? 0xff6c70726f667281 : 0xff6c70726f665281)
#define PGO_RT_DEBUG_CORRELATED ((uint64_t)1 << 59)
#define PGO_RT_BYTE_COUNTERS ((uint64_t)1 << 60)
#define PGO_RT_TEMPORAL ((uint64_t)1 << 63)

/* One raw version. */
typedef struct {
    uint16_t header_words; /* a bit for each pgo_rt_word that its header has */
    uint8_t version, header_size, record_size;
    uint8_t function_at;    /* where a record's pgo_rt_function begins */
    uint8_t bitmap_size_at; /* 0: no bitmaps */
    uint8_t value_kinds;
} pgo_rt_format;

/* Every record begins with the hashes of the name and the body, then points at its counters and,
 * if it can have one, its bitmap. */
enum { PGO_RT_COUNTERS_AT = 16, PGO_RT_BITMAP_AT = 16 + sizeof(void *) };

/* The stretch of a record that all versions share. */
typedef struct {
    uintptr_t address;
    struct pgo_rt_value **sites; /* a list for each site, kind after kind; may be NULL */
    uint32_t counters;
    uint16_t site_counts[3]; /* only the format's value_kinds exist */
} pgo_rt_function;

typedef struct {
    uint64_t name_hash;
    uintptr_t address;
    uint32_t size;
} pgo_rt_vtable;

typedef struct {
    uint8_t *at;
    size_t size;
} pgo_rt_span;

/* In the order of a raw profile. */
enum {
    PGO_RT_RECORDS,
    PGO_RT_COUNTERS,
    PGO_RT_BITMAP,
    PGO_RT_NAMES,
    PGO_RT_VTABLES,
    PGO_RT_VTABLE_NAMES,
    PGO_RT_PARTS
};

typedef struct {
    const pgo_rt_format *format; /* NULL: no known version fits */
    uint64_t version;            /* with the kind bits */
    size_t records;
    uintptr_t counters_delta, bitmap_delta; /* what the first record's pointers are relative to */
    pgo_rt_span binary_id;
    /* Counters and bitmap are without their section's padding, and need not lie in it. */
    pgo_rt_span parts[PGO_RT_PARTS];
} pgo_rt_module;

/* What the interface and the file layer both need to know. */
typedef struct {
    pgo_rt_module module;
    bool described, dumped, continuous;
    bool shared; /* other processes count in the same memory */
} pgo_rt_core_state;

extern pgo_rt_core_state pgo_rt_core;

/* Each section as the linker laid it out. */
void pgo_rt_find_sections(pgo_rt_span sections[PGO_RT_PARTS]);

/* The version to try first when the compiler states none. See version.c. */
extern const uint64_t pgo_rt_assumed_version;
extern const uint64_t __llvm_profile_raw_version;

/* This module. Check its format before using anything but its version. */
pgo_rt_module *pgo_rt_self(void);

/* Completes a zeroed module, given its parts. */
void pgo_rt_describe(pgo_rt_module *m);

/* Sets counters and bitmap to what they are before anything has run. */
void pgo_rt_clear_counters(const pgo_rt_module *m);

/* Forgets the counts of this module: the values, and the counters unless they are shared. */
void pgo_rt_clear(void);

void pgo_rt_copy(void *to, const void *from, size_t size);
/* All bytes of `word` must be equal. */
void pgo_rt_fill(void *to, size_t size, uint64_t word);

uint8_t *pgo_rt_record(const pgo_rt_module *m, size_t index);
pgo_rt_function *pgo_rt_function_of(const pgo_rt_module *m, size_t index);

/* A one-byte counter starts at 0xff and is cleared when its block runs. */
static inline bool pgo_rt_has_byte_counters(const pgo_rt_module *m)
{
    return m->version & PGO_RT_BYTE_COUNTERS;
}

/* The bytes that bring `size` to a multiple of `unit`, a power of two. */
static inline size_t pgo_rt_padding(size_t size, size_t unit)
{
    return -size & (unit - 1);
}

#pragma GCC visibility pop

#endif
