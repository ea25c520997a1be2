/* The numbers of the binary sample formats, which docs/formats.md lays out. */
#ifndef PGO_SAMPLE_BINARY_LAYOUT_H
#define PGO_SAMPLE_BINARY_LAYOUT_H

#include <stdint.h>

/* "SPROF42", and then a byte that tells the formats apart. */
#define PGO_SAMPLE_MAGIC UINT64_C(0x5350524f46343200)

enum {
    PGO_SAMPLE_MAGIC_COMPACT = 2,
    PGO_SAMPLE_MAGIC_EXTENDED = 4,
    PGO_SAMPLE_MAGIC_BINARY = 0xff,
    PGO_SAMPLE_VERSION = 103,        /* what is written, since every compiler reads it */
    PGO_SAMPLE_LATEST_VERSION = 104, /* of LLVM 23, which changes nothing but the number */
    PGO_SAMPLE_MAX_LINE = 0xffff,    /* compilers refuse a larger line offset */
};

/* The types of the sections of extended binary. */
enum {
    PGO_SECTION_SUMMARY = 1,
    PGO_SECTION_NAMES = 2,
    PGO_SECTION_SYMBOLS = 3,
    PGO_SECTION_OFFSETS = 4,
    PGO_SECTION_METADATA = 5,
    PGO_SECTION_CONTEXTS = 6,
    PGO_SECTION_FUNCTIONS = 32,
    PGO_SECTION_PROVENANCE = 0x6b6f6770, /* "pgok": ours, which others pass over */
};

/* The low half of a section's flags means the same for every type, and the high half does not. */
#define PGO_SECTION_COMPRESSED UINT64_C(1)
#define PGO_SECTION_FLAT UINT64_C(2)
#define PGO_SECTION_FLAG(bit) (UINT64_C(1) << (32 + (bit)))
#define PGO_SUMMARY_PARTIAL PGO_SECTION_FLAG(0)
#define PGO_SUMMARY_CONTEXTS PGO_SECTION_FLAG(1)
#define PGO_SUMMARY_FLOW_SENSITIVE PGO_SECTION_FLAG(2)
#define PGO_SUMMARY_PREINLINED PGO_SECTION_FLAG(4)
#define PGO_SUMMARY_VTABLES PGO_SECTION_FLAG(5)
#define PGO_NAMES_MD5 PGO_SECTION_FLAG(0)
#define PGO_NAMES_FIXED_LENGTH PGO_SECTION_FLAG(1)
#define PGO_NAMES_UNIQUE_SUFFIX PGO_SECTION_FLAG(2)
#define PGO_NAMES_SEARCH_TREES PGO_SECTION_FLAG(3) /* after LLVM 23; refused */
#define PGO_SYMBOLS_MD5 PGO_SECTION_FLAG(0)        /* likewise */
#define PGO_OFFSETS_ORDERED PGO_SECTION_FLAG(0)
#define PGO_METADATA_PROBES PGO_SECTION_FLAG(0)
#define PGO_METADATA_ATTRIBUTES PGO_SECTION_FLAG(1)

#endif
