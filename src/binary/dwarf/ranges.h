/* The addresses that an entry covers: a pair of bounds, or a list in either of DWARF's formats. */
#ifndef PGO_BINARY_DWARF_RANGES_H
#define PGO_BINARY_DWARF_RANGES_H

#include "binary/dwarf/entry.h"

typedef struct pgo_dwarf_range {
    uint64_t start, end;
    uint32_t owner; /* an index whose meaning is up to the list's owner */
} pgo_dwarf_range;

typedef PGO_VEC(pgo_dwarf_range) pgo_dwarf_ranges;

/* The last of sorted `ranges` to start at or before `address`, if it reaches that far; else NULL.
 * Lowers `*same_until` to where the answer changes. */
const pgo_dwarf_range *pgo_dwarf_range_at(const pgo_dwarf_ranges *ranges, uint64_t address,
                                          uint64_t *same_until);

/* Appends the addresses of an entry's code, without empty ranges and those that the linker
 * dropped. */
bool pgo_dwarf_add_ranges(const pgo_dwarf_entry *entry, size_t owner, pgo_dwarf_ranges *ranges,
                          pgo_failure *err);

/* The same with the empty ranges, where GCC has statements of an inlined call without code. */
bool pgo_dwarf_add_ranges_and_points(const pgo_dwarf_entry *entry, size_t owner,
                                     pgo_dwarf_ranges *ranges, pgo_failure *err);

#endif
