/* Decoding one record of a raw profile. */
#include "instr/raw/format.h"

#include "instr/malformed.h"

/* Checks that `count` items of `width` bytes at `offset` lie in a section of `size` bytes. */
static bool check_span(const char *item, const char *items, int64_t offset, uint32_t count,
                       unsigned width, uint64_t size, pgo_failure *err)
{
    if (offset < 0)
        return pgo_malformed(err, "%s offset %" PRId64 " is negative", item, offset);
    if ((uint64_t)offset >= size)
        return pgo_malformed(err,
                             "%s offset %" PRId64 " is greater than the maximum %s offset %" PRId64,
                             item, offset, item, (int64_t)size - 1);
    if ((uint64_t)count * width > size - (uint64_t)offset)
        return pgo_malformed(
            err, "number of %s %" PRIu32 " is greater than the maximum number of %s %" PRIu64,
            items, count, items, (size - (uint64_t)offset) / width);
    if (offset & (width - 1))
        return pgo_malformed(err, "%s offset %" PRId64 " is not a multiple of %u", item, offset,
                             width);
    return true;
}

/* A body that the linker did not keep may be larger than all that it kept, but not by much. */
static bool check_overridden(const pgo_raw_header *header, const pgo_shape *shape, pgo_failure *err)
{
    enum { MAX_EXCESS = 1 << 20 };
    if (shape->counters <= header->counters.size + MAX_EXCESS &&
        shape->bitmap_bytes <= header->bitmaps.size + MAX_EXCESS)
        return true;
    return pgo_malformed(err,
                         "number of counters %" PRIu32 " or of bitmap bytes %" PRIu32
                         " is far greater than the sections could hold",
                         shape->counters, shape->bitmap_bytes);
}

bool pgo_raw_place_record(const pgo_raw_header *header, int64_t counter_offset,
                          int64_t bitmap_offset, pgo_raw_record *record, pgo_failure *err)
{
    pgo_shape *shape = &record->shape;
    if (shape->counters <= header->timestamp_size)
        return pgo_malformed(err, "number of counters is zero");
    if (record->role != PGO_RAW_OWNER) {
        shape->counters -= header->timestamp_size;
        return check_overridden(header, shape, err);
    }
    if (!check_span("counter", "counters", counter_offset, shape->counters, header->counter_size,
                    header->counters.size, err))
        return false;
    if (shape->bitmap_bytes && !check_span("bitmap", "bitmap bytes", bitmap_offset,
                                           shape->bitmap_bytes, 1, header->bitmaps.size, err))
        return false;
    uint64_t first = (uint64_t)(header->counter_size == 8 ? counter_offset / 8 : counter_offset);
    record->first_counter = (uint32_t)first + header->timestamp_size;
    record->first_bitmap_byte = shape->bitmap_bytes ? (uint32_t)bitmap_offset : 0;
    shape->counters -= header->timestamp_size;
    return true;
}

void pgo_raw_align_counters(pgo_raw_header *header, uint64_t counter_offset)
{
    unsigned skew = header->counters.size ? (unsigned)(counter_offset % header->counter_size) : 0;
    if (skew) {
        header->counters.offset += skew;
        header->counters.size -= header->counter_size;
        header->counters_base += skew;
    }
    header->counters_skew = skew;
}

void pgo_raw_align_to_record(pgo_raw_header *header, const uint8_t *first_record)
{
    const uint8_t *pointer = first_record + PGO_RAW_COUNTER_POINTER_AT;
    uint64_t offset = pgo_raw_pointer(header, pointer) - header->counters_base;
    uint64_t size =
        (uint64_t)pgo_raw_decode_shape(header, first_record).counters * header->counter_size;
    /* A record that reaches past the section is damaged, and is to be refused as it stands. */
    if (offset >= header->counters.size || size <= header->counters.size - offset)
        pgo_raw_align_counters(header, offset);
}

bool pgo_raw_decode_record(const pgo_raw_header *header, const uint8_t *bytes, uint64_t index,
                           pgo_raw_role role, pgo_raw_record *record, pgo_failure *err)
{
    *record = (pgo_raw_record){.hash = pgo_load64(bytes + 8, header->big_endian), .role = role};
    pgo_raw_read_shape(header, bytes, &record->shape);
    int64_t counter_offset =
        pgo_raw_offset(header, bytes + PGO_RAW_COUNTER_POINTER_AT, header->counters_base, index);
    int64_t bitmap_offset = 0;
    if (record->shape.bitmap_bytes)
        bitmap_offset =
            pgo_raw_offset(header, bytes + header->bitmap_pointer_at, header->bitmaps_base, index);
    return pgo_raw_place_record(header, counter_offset, bitmap_offset, record, err);
}

uint64_t pgo_raw_timestamp(const pgo_raw_header *header, const uint8_t *counters,
                           uint32_t first_counter)
{
    const uint8_t *at = counters + (size_t)first_counter * header->counter_size - 8;
    uint64_t time = pgo_load64(at, header->big_endian);
    return time == UINT64_MAX ? 0 : time; /* one-byte counters start as all ones */
}
