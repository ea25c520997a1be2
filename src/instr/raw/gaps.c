#include "instr/raw/gaps.h"

static int by_start(const void *a, const void *b)
{
    return pgo_compare(((const pgo_raw_range *)a)->start, ((const pgo_raw_range *)b)->start);
}

/* Replaces the ranges by what lies between them, less `margin` items at each end. Once they are
 * sorted, there is a gap wherever one starts beyond the reach of all before it. Each range gives at
 * most one gap, so the gaps can overwrite the ranges. */
static bool invert(pgo_raw_ranges *ranges, uint32_t size, uint32_t margin, pgo_failure *err)
{
    pgo_sort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
    if (!PGO_PUSH(ranges, err, (pgo_raw_range){size, size}))
        return false;
    size_t count = 0;
    uint32_t reach = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        pgo_raw_range covered = ranges->items[i];
        if (covered.start > reach + 2 * margin)
            ranges->items[count++] = (pgo_raw_range){reach + margin, covered.start - margin};
        reach = (uint32_t)pgo_max(reach, covered.end);
    }
    ranges->count = count;
    return true;
}

bool pgo_raw_gaps_finish(pgo_raw_gaps *gaps, const pgo_raw_header *header, pgo_failure *err)
{
    enum { SMALLEST_PAGE = 4096 };
    /* Zeros align the timestamps among one-byte counters, where a zero looks like a count. */
    uint32_t margin = header->timestamp_size > 1 ? header->timestamp_size - 1 : 0;
    uint32_t counters = (uint32_t)(header->counters.size / header->counter_size);
    if (!invert(&gaps->counters, counters, margin, err))
        return false;
    for (size_t i = 0; i < gaps->counters.count; i++) {
        pgo_raw_range *gap = &gaps->counters.items[i];
        gap->may_be_padding = header->counter_size == 1 && (gap->end + margin) % SMALLEST_PAGE == 0;
    }
    return invert(&gaps->bitmaps, (uint32_t)header->bitmaps.size, 0, err);
}

/* Whether every byte of the gap is `byte`. An item of `section` has `width` bytes. */
static bool is_filled(pgo_raw_range gap, const uint8_t *section, unsigned width, uint8_t byte)
{
    const uint8_t *end = section + (size_t)gap.end * width;
    for (const uint8_t *at = section + (size_t)gap.start * width; at < end; at++)
        if (*at != byte)
            return false;
    return true;
}

bool pgo_raw_gaps_have_counts(const pgo_raw_gaps *gaps, const pgo_raw_header *header,
                              const uint8_t *counters)
{
    uint8_t untouched = header->counter_size == 1 ? 0xff : 0;
    for (size_t i = 0; i < gaps->counters.count; i++) {
        pgo_raw_range gap = gaps->counters.items[i];
        if (gap.may_be_padding && is_filled(gap, counters, 1, 0))
            continue;
        if (!is_filled(gap, counters, header->counter_size, untouched))
            return true;
    }
    return false;
}

bool pgo_raw_gaps_have_bits(const pgo_raw_gaps *gaps, const uint8_t *bitmaps)
{
    for (size_t i = 0; i < gaps->bitmaps.count; i++)
        if (!is_filled(gaps->bitmaps.items[i], bitmaps, 1, 0))
            return true;
    return false;
}

void pgo_raw_gaps_free(pgo_raw_gaps *gaps)
{
    free(gaps->counters.items);
    free(gaps->bitmaps.items);
    *gaps = (pgo_raw_gaps){0};
}
