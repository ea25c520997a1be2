#include "instr/raw/gaps.h"

static int by_start(const void *a, const void *b)
{
    return pgo_compare(((const pgo_raw_range *)a)->start, ((const pgo_raw_range *)b)->start);
}

/* Replaces the ranges by what lies between them, less `margin` items at each end. */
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
    /* Zeros align the timestamps among one-byte counters, where a zero looks like a count. */
    uint32_t padding = header->timestamp_size > 1 ? header->timestamp_size - 1 : 0;
    uint32_t counters = (uint32_t)(header->counters.size / header->counter_size);
    return invert(&gaps->counters, counters, padding, err) &&
           invert(&gaps->bitmaps, (uint32_t)header->bitmaps.size, 0, err);
}

bool pgo_raw_gaps_were_touched(const pgo_raw_ranges *gaps, const uint8_t *section, unsigned width,
                               uint8_t untouched)
{
    for (size_t i = 0; i < gaps->count; i++) {
        const uint8_t *end = section + (size_t)gaps->items[i].end * width;
        for (const uint8_t *at = section + (size_t)gaps->items[i].start * width; at < end; at++)
            if (*at != untouched)
                return true;
    }
    return false;
}

void pgo_raw_gaps_free(pgo_raw_gaps *gaps)
{
    free(gaps->counters.items);
    free(gaps->bitmaps.items);
    *gaps = (pgo_raw_gaps){0};
}
