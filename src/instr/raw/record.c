/* Decoding one record of a raw profile. */
#include "instr/raw/format.h"

#include "instr/malformed.h"

/* Checks that `count` items of `width` bytes at `offset` lie in a section of `size` bytes. */
static bool check_span(const char *item, const char *items, int64_t offset, uint32_t count,
                       unsigned width, uint64_t size, pgo_error *err)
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

bool pgo_raw_place_record(const pgo_raw_header *header, int64_t counter_offset,
                          int64_t bitmap_offset, pgo_raw_record *record, pgo_error *err)
{
    pgo_shape *shape = &record->shape;
    if (shape->counters <= header->timestamp_size)
        return pgo_malformed(err, "number of counters is zero");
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

/* How far into its section the pointer at `at` points, in the target's own arithmetic. */
static int64_t section_offset(const pgo_raw_header *header, const uint8_t *at, uint64_t base,
                              uint64_t index)
{
    uint64_t offset = pgo_raw_pointer(header, at) - base;
    if (header->relative_pointers)
        offset += index * header->record_size;
    return header->pointer_size == 8 ? (int64_t)offset : (int32_t)offset;
}

unsigned pgo_raw_align_counters(pgo_raw_header *header, uint64_t counter_offset)
{
    enum { AFTER_MARKER = 7 };
    bool is_skewed = header->counters.size && counter_offset % header->counter_size == AFTER_MARKER;
    unsigned skew = is_skewed ? AFTER_MARKER : 0;
    if (skew) {
        header->counters.offset += skew;
        header->counters.size -= header->counter_size;
        header->counters_base += skew;
    }
    return skew;
}

void pgo_raw_align_to_record(pgo_raw_header *header, const uint8_t *first_record)
{
    pgo_raw_align_counters(header,
                           pgo_raw_pointer(header, first_record + 16) - header->counters_base);
}

bool pgo_raw_decode_record(const pgo_raw_header *header, const uint8_t *bytes, uint64_t index,
                           pgo_raw_record *record, pgo_error *err)
{
    bool big = header->big_endian;
    const uint8_t *counts = bytes + header->counter_count_at;
    *record = (pgo_raw_record){.hash = pgo_load64(bytes + 8, big),
                               .shape.counters = pgo_load32(counts, big)};
    for (size_t kind = 0; kind < header->value_kinds; kind++)
        record->shape.sites[kind] = pgo_load16(counts + 4 + 2 * kind, big);
    int64_t bitmap_offset = 0;
    if (header->bitmap_size_at) {
        record->shape.bitmap_bytes = pgo_load32(bytes + header->bitmap_size_at, big);
        bitmap_offset =
            section_offset(header, bytes + header->bitmap_pointer_at, header->bitmaps_base, index);
    }
    return pgo_raw_place_record(header,
                                section_offset(header, bytes + 16, header->counters_base, index),
                                bitmap_offset, record, err);
}

uint64_t pgo_raw_timestamp(const pgo_raw_header *header, const uint8_t *counters,
                           uint32_t first_counter)
{
    const uint8_t *at = counters + (size_t)first_counter * header->counter_size - 8;
    uint64_t time = pgo_load64(at, header->big_endian);
    return time == UINT64_MAX ? 0 : time; /* one-byte counters start as all ones */
}
