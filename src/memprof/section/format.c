#include "memprof/section/format.h"

/* clang-format off */
const pgo_heap_layout pgo_heap_layouts[PGO_NEWEST_HEAP_SECTION + 1] = {
    /* first LLVM, stacks, extras, the offsets in the header */
    [0] = {15, PGO_STACKS_INLINE,  false, 3, {PGO_HEAP_RECORD_TABLE, PGO_HEAP_FRAMES,
                                              PGO_HEAP_FRAME_TABLE}},
    [1] = {19, PGO_STACKS_INLINE,  false, 3, {PGO_HEAP_RECORD_TABLE, PGO_HEAP_FRAMES,
                                              PGO_HEAP_FRAME_TABLE}},
    [2] = {19, PGO_STACKS_KEYED,   false, 5, {PGO_HEAP_RECORD_TABLE, PGO_HEAP_FRAMES,
                                              PGO_HEAP_FRAME_TABLE, PGO_HEAP_STACKS,
                                              PGO_HEAP_STACK_TABLE}},
    [3] = {19, PGO_STACKS_SHARED,  false, 3, {PGO_HEAP_STACKS, PGO_HEAP_RECORDS,
                                              PGO_HEAP_RECORD_TABLE}},
    [4] = {21, PGO_STACKS_SHARED,  true,  4, {PGO_HEAP_STACKS, PGO_HEAP_RECORDS,
                                              PGO_HEAP_RECORD_TABLE, PGO_HEAP_DATA}},
};
/* clang-format on */
