/* The indexed format, which compilers read: a chained hash table from names to records. All of it
 * is little-endian.
 *
 *     header | summary | CS summary | buckets | table | MemProf | build ids | vtable names | traces
 *
 *     bucket: u16 entries, each of them: u64 MD5, u64 name size, u64 data size, name, records
 *     record: u64 hash, u64 counters, the counters, u64 bitmap bytes, the bitmap, value data
 *     table:  u64 buckets, u64 entries, u64 offset of each bucket (0: empty)
 */
#ifndef PGO_INSTR_INDEXED_FORMAT_H
#define PGO_INSTR_INDEXED_FORMAT_H

#include "base/number.h"
#include "base/str.h"

#define PGO_INDEXED_MAGIC                                                                          \
    "\xff"                                                                                         \
    "lprofi\x81"

enum { PGO_BUCKET_HEADER_SIZE = 2, PGO_ENTRY_HEADER_SIZE = 24 };

/* The first version with each part. */
enum {
    PGO_INDEXED_COUNTER_COUNTS = 2, /* before, a name has one record, which fills its data */
    PGO_INDEXED_VALUES = 3,
    PGO_INDEXED_SUMMARY = 4,
    PGO_INDEXED_MEMPROF = 8,
    PGO_INDEXED_BUILD_IDS = 9,
    PGO_INDEXED_TRACES = 10,
    PGO_INDEXED_BITMAPS = 11, /* a u64 for each byte */
    PGO_INDEXED_VTABLES = 12,
    PGO_INDEXED_PACKED_BITMAPS =
        14, /* padded to 8, and followed by a u64 size of uniformity data */
    PGO_NEWEST_INDEXED_VERSION = 14,
};

/* The header is the magic number, the version, an unused word, the hash type (0: MD5), and then
 * the offsets of as many of these sections as the version has. */
typedef enum pgo_indexed_section {
    PGO_SECTION_TABLE,
    PGO_SECTION_MEMPROF,
    PGO_SECTION_BUILD_IDS,
    PGO_SECTION_TRACES,
    PGO_SECTION_VTABLE_NAMES,
    PGO_INDEXED_SECTIONS
} pgo_indexed_section;

static inline unsigned pgo_indexed_section_count(unsigned version)
{
    return 1U + (version >= PGO_INDEXED_MEMPROF) + (version >= PGO_INDEXED_BUILD_IDS) +
           (version >= PGO_INDEXED_TRACES) + (version >= PGO_INDEXED_VTABLES);
}

/* Whether `head` starts with the magic number, or is a piece of it. */
static inline bool pgo_indexed_sniff(pgo_str head)
{
    return head.size > 0 && memcmp(head.data, PGO_INDEXED_MAGIC, pgo_min(head.size, 8)) == 0;
}

#endif
