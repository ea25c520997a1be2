/* The versions of LLVM's raw format. They differ in the words of the header and in the shape of a
 * function's record, so each is a row of one table. */
#ifndef PGO_RT_FORMAT_H
#define PGO_RT_FORMAT_H

#include "base.h"

#pragma GCC visibility push(hidden)

#define PGO_RT_MAGIC (sizeof(void *) == 8 ? 0xff6c70726f667281 : 0xff6c70726f665281)
#define PGO_RT_DEBUG_CORRELATED ((uint64_t)1 << 59)
#define PGO_RT_BYTE_COUNTERS ((uint64_t)1 << 60)
#define PGO_RT_TEMPORAL ((uint64_t)1 << 63)

/* The newest header. Older ones lack some words, and keep the order of the rest. */
typedef enum {
    PGO_RT_MAGIC_WORD,
    PGO_RT_VERSION_WORD,
    PGO_RT_IDS_SIZE,
    PGO_RT_RECORD_COUNT,
    PGO_RT_BEFORE_COUNTERS,
    PGO_RT_COUNTER_COUNT,
    PGO_RT_AFTER_COUNTERS,
    PGO_RT_BITMAP_SIZE,
    PGO_RT_AFTER_BITMAP,
    PGO_RT_UNIFORM_COUNT, /* these three serve GPUs, and are 0 */
    PGO_RT_AFTER_UNIFORM,
    PGO_RT_UNIFORM_DELTA,
    PGO_RT_NAMES_SIZE,
    PGO_RT_COUNTERS_DELTA,
    PGO_RT_BITMAP_DELTA,
    PGO_RT_NAMES_DELTA,
    PGO_RT_VTABLE_COUNT,
    PGO_RT_VTABLE_NAMES_SIZE,
    PGO_RT_LAST_KIND,
    PGO_RT_WORDS
} pgo_rt_word;

/* One raw version. */
typedef struct {
    uint32_t header_words; /* a bit for each pgo_rt_word that its header has */
    uint8_t version, header_size, record_size;
    uint8_t function_at;    /* where a record's pgo_rt_function begins */
    uint8_t bitmap_size_at; /* 0: no bitmaps */
    uint8_t value_kinds;
} pgo_rt_format;

/* Every record begins with the hashes of the name and the body, then points at its counters. */
enum { PGO_RT_COUNTERS_AT = 16 };

/* The pointer to the bitmap, in versions that have one, comes last before the function. */
static inline size_t pgo_rt_bitmap_at(const pgo_rt_format *format)
{
    return format->function_at - sizeof(void *);
}

/* The part of a record that all versions share. */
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

enum { PGO_RT_OLDEST_VERSION = 7, PGO_RT_NEWEST_VERSION = 11 };

/* From the oldest version to the newest. */
extern const pgo_rt_format pgo_rt_formats[];

#pragma GCC visibility pop

#endif
