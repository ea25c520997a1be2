/* The MemProf section of an indexed profile. It is little-endian, and its offsets count from the
 * start of the file.
 *
 *     0     offsets of {record table, frames, frame table}, schema, records, frames
 *     1     the version, then the same
 *     2     also offsets of {stacks, stack table}, and stacks after the frames
 *     3     version, offsets of {stacks, records, record table}, schema, frames, stacks, records
 *     4     also the offset of the data accesses or 0, and a summary before the schema
 *
 * A schema is a u64 count and that many u64 field numbers. A frame is {u64 function, u32 line,
 * u32 column, u8 inlined}. A record is a u64 count and that many {stack, the schema's fields}, then
 * a u64 count and that many {stack}; in version 4 each of those has a u64 count and u64 callees.
 *
 * Records, and up to version 2 frames and stacks, are in chained hash tables. Each chain is a u16
 * count and that many {u64 hash, u64 8, u64 size, u64 key, data}; those of stacks lack the 8. After
 * the chains come, aligned, the numbers of buckets and of entries and each bucket's offset.
 *
 * From version 3 on, frames are an array and all stacks share one array of i32. A stack there is
 * its depth, then its frames from the innermost outwards. A negative word says that the rest
 * continues that many words further on. */
#ifndef PGO_MEMPROF_SECTION_FORMAT_H
#define PGO_MEMPROF_SECTION_FORMAT_H

#include "memprof/model.h"

enum { PGO_NEWEST_HEAP_SECTION = 4 };

/* What the offsets in the header point to. */
typedef enum pgo_heap_part {
    PGO_HEAP_RECORDS,
    PGO_HEAP_RECORD_TABLE,
    PGO_HEAP_FRAMES,
    PGO_HEAP_FRAME_TABLE,
    PGO_HEAP_STACKS,
    PGO_HEAP_STACK_TABLE,
    PGO_HEAP_DATA,
    PGO_HEAP_PARTS
} pgo_heap_part;

typedef struct pgo_heap_layout {
    unsigned first_release; /* of LLVM, that reads it */
    /* How a record gives a stack: a u64 count and frame keys, a u64 key, or a u32 position. */
    enum { PGO_STACKS_INLINE, PGO_STACKS_KEYED, PGO_STACKS_SHARED } stacks;
    bool has_extras; /* a summary, callees and data accesses */
    size_t offset_count;
    pgo_heap_part offsets[5];
} pgo_heap_layout;

/* By version. */
extern const pgo_heap_layout pgo_heap_layouts[PGO_NEWEST_HEAP_SECTION + 1];

/* Encodes the profile as it stands. The rest is as for pgo_memprof_write_section. */
bool pgo_memprof_put_section(const pgo_memprof *profile, uint64_t offset, unsigned version,
                             pgo_heap_schema schema, const pgo_memprof_options *options,
                             pgo_buffer *out);

#endif
