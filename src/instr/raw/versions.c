#include "instr/raw/versions.h"

#include "instr/release.h"

/* Words that always stand together. */
#define COUNTERS                                                                                   \
    PGO_WORD_RECORDS, PGO_WORD_PAD_BEFORE_COUNTERS, PGO_WORD_COUNTERS, PGO_WORD_PAD_AFTER_COUNTERS
#define BITMAPS PGO_WORD_BITMAP_BYTES, PGO_WORD_PAD_AFTER_BITMAPS
#define UNIFORM PGO_WORD_UNIFORM_COUNTERS, PGO_WORD_PAD_AFTER_UNIFORM, PGO_WORD_UNUSED
#define NAMES_AND_2_BASES PGO_WORD_NAMES_SIZE, PGO_WORD_COUNTERS_BASE, PGO_WORD_NAMES_AT
#define NAMES_AND_3_BASES                                                                          \
    PGO_WORD_NAMES_SIZE, PGO_WORD_COUNTERS_BASE, PGO_WORD_BITMAPS_BASE, PGO_WORD_NAMES_AT
#define VTABLES PGO_WORD_VTABLES, PGO_WORD_VTABLE_NAMES_SIZE
#define IDS PGO_WORD_IDS_SIZE
#define LAST_KIND PGO_WORD_UNUSED

/* clang-format off */
const pgo_raw_version pgo_raw_versions[] = {
    /* pointers, bitmap pointer, value kinds, relative pointers, padded ids, header */
    [4]  = {3, 0, 2, false, false, {PGO_WORD_RECORDS, PGO_WORD_COUNTERS, NAMES_AND_2_BASES,
                                    LAST_KIND}},
    [5]  = {3, 0, 2, false, false, {COUNTERS, NAMES_AND_2_BASES, LAST_KIND}},
    [6]  = {3, 0, 2, false, false, {COUNTERS, NAMES_AND_2_BASES, LAST_KIND, IDS}},
    [7]  = {3, 0, 2, false, false, {IDS, COUNTERS, NAMES_AND_2_BASES, LAST_KIND}},
    [8]  = {3, 0, 2, true,  true,  {IDS, COUNTERS, NAMES_AND_2_BASES, LAST_KIND}},
    [9]  = {4, 1, 2, true,  true,  {IDS, COUNTERS, BITMAPS, NAMES_AND_3_BASES, LAST_KIND}},
    [10] = {4, 1, 3, true,  true,  {IDS, COUNTERS, BITMAPS, NAMES_AND_3_BASES, VTABLES, LAST_KIND}},
    [11] = {5, 2, 3, true,  true,  {IDS, COUNTERS, BITMAPS, UNIFORM, NAMES_AND_3_BASES, VTABLES,
                                    LAST_KIND}},
};
/* clang-format on */

const unsigned pgo_newest_raw_version = PGO_COUNT(pgo_raw_versions) - 1;

_Static_assert(PGO_COUNT(pgo_raw_versions) <= PGO_VERSION_SET_BITS, "widen the sets of versions");
