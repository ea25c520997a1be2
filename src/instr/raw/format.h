/* The raw format, which instrumented programs write: a dump of their sections. A file holds one
 * profile for each instrumented module, in the byte order and pointer width of the target.
 *
 *     header | build ids | records | counters | bitmaps | names | vtables | vtable names | values
 */
#ifndef PGO_INSTR_RAW_FORMAT_H
#define PGO_INSTR_RAW_FORMAT_H

#include "base/source.h"
#include "instr/model.h"
#include "instr/raw/sharing.h"
#include "instr/raw/versions.h"

enum { PGO_RAW_COUNTER_POINTER_AT = 16 }; /* in a record of any version */

/* No program counts this far, so a larger counter in a raw file was overwritten. */
#define PGO_MAX_RAW_COUNT (UINT64_C(1) << 56)

typedef struct pgo_extent {
    uint64_t offset, size; /* in the file, in bytes */
} pgo_extent;

/* One profile's header, decoded. Every extent lies inside the file. */
typedef struct pgo_raw_header {
    unsigned version;
    uint64_t flags;
    bool big_endian;
    bool pads_build_ids;
    bool relative_pointers;  /* a record's pointers count from the record itself */
    unsigned pointer_size;   /* 4 or 8 */
    unsigned counter_size;   /* 1 or 8 */
    unsigned timestamp_size; /* in counters, before each function's own; 0 if not temporal */
    unsigned value_kinds;    /* that a record has room for */

    /* The size of a record, and the offsets of its fields; 0 for one that the version lacks. */
    unsigned record_size, bitmap_pointer_at, function_pointer_at, counter_count_at, bitmap_size_at;
    uint64_t counters_base, bitmaps_base; /* what a pointer to the section's start would hold */
    unsigned counters_skew;               /* see pgo_raw_align_counters */
    uint64_t names_address;               /* in the process that wrote the file */

    pgo_extent build_ids, records, counters, bitmaps, names, vtables, vtable_names;
    uint64_t values_offset; /* the value data's end is known only by reading it */
} pgo_raw_header;

/* One function's record, checked against the header. */
typedef struct pgo_raw_record {
    pgo_name *name;
    uint64_t hash;
    pgo_shape shape;        /* without the timestamp */
    uint32_t first_counter; /* its index in the section; a timestamp lies just before */
    uint32_t first_bitmap_byte;
    pgo_raw_role role; /* only an owner has a place in the sections */
} pgo_raw_record;

/* Whether `head` starts with a raw magic number, or is a piece of one. */
bool pgo_raw_sniff(pgo_str head);

bool pgo_raw_read_header(pgo_source *source, uint64_t offset, pgo_raw_header *header,
                         pgo_failure *err);

/* Fills in what follows from `version`, `flags` and `pointer_size`. */
void pgo_raw_describe_records(pgo_raw_header *h);

/* Moves `*offset` over the zeros after a profile. False if no other follows, or on failure. */
bool pgo_raw_find_next(pgo_source *source, uint64_t *offset, pgo_failure *err);

static inline uint64_t pgo_raw_record_count(const pgo_raw_header *header)
{
    return header->records.size / header->record_size;
}

/* Whether the profile has counters but leaves their records and names to its executable. */
static inline bool pgo_raw_needs_correlation(const pgo_raw_header *header)
{
    return header->records.size == 0 && header->counters.size != 0;
}

static inline uint64_t pgo_raw_pointer(const pgo_raw_header *header, const uint8_t *at)
{
    return header->pointer_size == 8 ? pgo_load64(at, header->big_endian)
                                     : pgo_load32(at, header->big_endian);
}

/* The shape of the record whose bytes are at `bytes`, with the timestamp's room counted. */
static inline void pgo_raw_read_shape(const pgo_raw_header *header, const uint8_t *bytes,
                                      pgo_shape *shape)
{
    bool big = header->big_endian;
    const uint8_t *counts = bytes + header->counter_count_at;
    shape->counters = pgo_load32(counts, big);
    for (size_t kind = 0; kind < PGO_VALUE_KINDS; kind++)
        shape->sites[kind] =
            kind < header->value_kinds ? pgo_load16(counts + 4 + 2 * kind, big) : 0;
    shape->bitmap_bytes =
        header->bitmap_size_at ? pgo_load32(bytes + header->bitmap_size_at, big) : 0;
}

static inline pgo_shape pgo_raw_decode_shape(const pgo_raw_header *header, const uint8_t *bytes)
{
    pgo_shape shape;
    pgo_raw_read_shape(header, bytes, &shape);
    return shape;
}

/* How far into its section a pointer of record number `index` points, in the target's own
 * arithmetic. */
static inline int64_t pgo_raw_offset(const pgo_raw_header *header, const uint8_t *pointer,
                                     uint64_t base, uint64_t index)
{
    uint64_t offset = pgo_raw_pointer(header, pointer) - base;
    if (header->relative_pointers)
        offset += index * header->record_size;
    return header->pointer_size == 8 ? (int64_t)offset : (int32_t)offset;
}

/* Decodes all but the name of record number `index`, whose bytes are at `bytes`. */
bool pgo_raw_decode_record(const pgo_raw_header *header, const uint8_t *bytes, uint64_t index,
                           pgo_raw_role role, pgo_raw_record *record, pgo_failure *err);

/* On Windows the dump of the counters starts just after a one-byte marker, so that all of them lie
 * off their alignment alike: by 7 bytes, or by any number where the linker merged their section
 * into .data, as it was told to before LLVM 18. Given the offset of any, narrows the header's
 * section to the counters themselves, and notes how far its start moved. */
void pgo_raw_align_counters(pgo_raw_header *header, uint64_t counter_offset);

/* The same, given the profile's first record. */
void pgo_raw_align_to_record(pgo_raw_header *header, const uint8_t *first_record);

/* Checks and sets where a record's data lies, given its role and byte offsets into the sections.
 * The shape comes in with the timestamp's room counted, and leaves without it. */
bool pgo_raw_place_record(const pgo_raw_header *header, int64_t counter_offset,
                          int64_t bitmap_offset, pgo_raw_record *record, pgo_failure *err);

/* The time of the function's first call, given the whole counter section; 0 if it had none. */
uint64_t pgo_raw_timestamp(const pgo_raw_header *header, const uint8_t *counters,
                           uint32_t first_counter);

#endif
