/* A module is one executable or shared library, as the compiler instrumented it: a record for
 * each function, and the counters, bitmaps and names that the records refer to, each in a section.
 *
 * The raw version decides a record's shape. IR instrumentation states its version; the front end
 * does not, so there the version is the one under which every record makes sense. */
#ifndef PGO_RT_MODULE_H
#define PGO_RT_MODULE_H

#include "format.h"

#pragma GCC visibility push(hidden)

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
    bool has_bitmap_record;
    uintptr_t counters_delta, bitmap_delta; /* what the first record's pointers are relative to */
    pgo_rt_span binary_id;
    /* Counters and bitmap are without their section's padding, and need not lie in it. */
    pgo_rt_span parts[PGO_RT_PARTS];
} pgo_rt_module;

/* What the interface and the file layer both need to know. */
typedef struct {
    pgo_rt_module module;
    bool described, dumped, continuous;
    uint32_t last_timestamp;
    /* Continuous mode's replacement for pgo_rt_clear_counters, if the file has others' counts. */
    void (*reset_counters)(void);
    /* How far the records have moved from where the compiler's code points. See pages.h. */
    uintptr_t records_shift;
} pgo_rt_core_state;

extern pgo_rt_core_state pgo_rt_core;

/* Each section as the linker laid it out. */
void pgo_rt_find_sections(pgo_rt_span sections[PGO_RT_PARTS]);

/* The version to try first when the compiler states none. See version.c. */
extern const uint64_t pgo_rt_assumed_version;
extern const uint64_t __llvm_profile_raw_version;

static inline bool pgo_rt_version_is_stated(void)
{
    /* Through a volatile, or the compiler takes two declarations for two addresses. */
    const uint64_t *volatile version = &__llvm_profile_raw_version;
    return version != &pgo_rt_assumed_version;
}

/* This module. Check its format before using anything but its version. */
pgo_rt_module *pgo_rt_self(void);

/* Completes a zeroed module, given its parts. */
void pgo_rt_describe(pgo_rt_module *m);

/* Sets counters and bitmap to what they are before anything has run. */
void pgo_rt_clear_counters(const pgo_rt_module *m);

uint8_t *pgo_rt_record(const pgo_rt_module *m, size_t index);
pgo_rt_function *pgo_rt_function_of(const pgo_rt_module *m, size_t index);

/* A one-byte counter starts at 0xff and is cleared when its block runs. */
static inline bool pgo_rt_has_byte_counters(const pgo_rt_module *m)
{
    return m->version & PGO_RT_BYTE_COUNTERS;
}

#pragma GCC visibility pop

#endif
