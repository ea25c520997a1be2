/* The versions of the raw format, as data.
 *
 * Versions differ in which words the header has, and in what a record has room for. One reader
 * (format.c) goes by the table in versions.c, so a version that only rearranges known parts is one
 * more row there. A new kind of word also needs its name here and its meaning in format.c. */
#ifndef PGO_INSTR_RAW_VERSIONS_H
#define PGO_INSTR_RAW_VERSIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The 64-bit words that a header may hold after its magic number and version. */
typedef enum pgo_raw_word {
    PGO_WORD_END,
    PGO_WORD_IDS_SIZE,
    PGO_WORD_RECORDS,
    PGO_WORD_PAD_BEFORE_COUNTERS,
    PGO_WORD_COUNTERS,
    PGO_WORD_PAD_AFTER_COUNTERS,
    PGO_WORD_BITMAP_BYTES,
    PGO_WORD_PAD_AFTER_BITMAPS,
    PGO_WORD_UNIFORM_COUNTERS,
    PGO_WORD_PAD_AFTER_UNIFORM,
    PGO_WORD_NAMES_SIZE,
    PGO_WORD_COUNTERS_BASE,
    PGO_WORD_BITMAPS_BASE,
    PGO_WORD_NAMES_AT,
    PGO_WORD_VTABLES,
    PGO_WORD_VTABLE_NAMES_SIZE,
    PGO_WORD_UNUSED, /* addresses that a reader has no need of, and the last value kind */
    PGO_WORD_KINDS
} pgo_raw_word;

enum { PGO_OLDEST_RAW_VERSION = 4, PGO_MAX_RAW_WORDS = 24 };

/* A record is: u64 name MD5, u64 hash, the pointers, u32 counters, u16 sites of each kind, and, if
 * it has a bitmap pointer, u32 bitmap bytes. The first pointer is to its counters; the last two are
 * to the function and to its values. */
typedef struct pgo_raw_version {
    uint8_t pointers;
    uint8_t bitmap_pointer; /* its place among the pointers; 0 if there is none */
    uint8_t value_kinds;
    bool relative_pointers; /* they count from the record itself */
    bool pads_build_ids;
    uint8_t words[PGO_MAX_RAW_WORDS]; /* of the header, in order, up to PGO_WORD_END */
} pgo_raw_version;

/* By version, from PGO_OLDEST_RAW_VERSION to the newest, which is that of the last row. */
extern const pgo_raw_version pgo_raw_versions[];
extern const unsigned pgo_newest_raw_version;

#endif
