/* Arrays of structures whose first member is a uint64_t address, kept in order of it. */
#ifndef PGO_BINARY_SORTED_H
#define PGO_BINARY_SORTED_H

#include "base/failure.h"

#include <stddef.h>
#include <string.h>

/* Stable, and near linear on what linkers produce, which is mostly in order already. */
bool pgo_sort_by_address(void *items, size_t count, size_t item_size, pgo_failure *err);
#define PGO_SORT_BY_ADDRESS(vec, err)                                                              \
    pgo_sort_by_address((vec)->items, (vec)->count, sizeof *(vec)->items, err)

static inline uint64_t pgo_item_address(const void *item)
{
    uint64_t address;
    memcpy(&address, item, sizeof address);
    return address;
}

/* How many items lie at or before `address`. */
static inline size_t pgo_count_through(const void *items, size_t count, size_t item_size,
                                       uint64_t address)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool is_before =
            pgo_item_address((const char *)items + (low + half) * item_size) <= address;
        low += is_before ? count - half : 0;
        count = half;
    }
    return low;
}
#define PGO_COUNT_THROUGH(vec, address)                                                            \
    pgo_count_through((vec)->items, (vec)->count, sizeof *(vec)->items, address)

/* How many lie before it. */
#define PGO_COUNT_BEFORE(vec, address) ((address) ? PGO_COUNT_THROUGH(vec, (address)-1) : 0)

#endif
