#include "coverage/line_ranges.h"

#include "base/number.h"

static bool extend(pgo_line_range *range, uint32_t first, uint32_t last)
{
    if (first > (uint64_t)range->last + 1)
        return false;
    range->last = (uint32_t)pgo_max(range->last, last);
    return true;
}

bool pgo_line_ranges_add(pgo_line_ranges *ranges, uint32_t first, uint32_t last, pgo_failure *err)
{
    if (ranges->count && extend(&ranges->items[ranges->count - 1], first, last))
        return true;
    return PGO_PUSH(ranges, err, (pgo_line_range){first, last});
}

void pgo_line_ranges_settle(pgo_line_ranges *ranges)
{
    pgo_sort(ranges->items, ranges->count, sizeof *ranges->items, pgo_order_u32);
    size_t kept = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        pgo_line_range range = ranges->items[i];
        if (kept == 0 || !extend(&ranges->items[kept - 1], range.first, range.last))
            ranges->items[kept++] = range;
    }
    ranges->count = kept;
}

bool pgo_line_ranges_meet(const pgo_line_ranges *ranges, uint32_t first, uint32_t last)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].last < first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->count && ranges->items[low].first <= last;
}
