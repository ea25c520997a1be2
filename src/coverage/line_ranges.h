/* Sets of lines of one file, as ranges. */
#ifndef PGO_COVERAGE_LINE_RANGES_H
#define PGO_COVERAGE_LINE_RANGES_H

#include "base/alloc.h"

typedef struct pgo_line_range {
    uint32_t first, last; /* both are included */
} pgo_line_range;

/* In rising order, and apart from each other. */
typedef PGO_VEC(pgo_line_range) pgo_line_ranges;

/* `first` is not below that of any range so far. */
bool pgo_line_ranges_add(pgo_line_ranges *ranges, uint32_t first, uint32_t last, pgo_failure *err);

/* Brings ranges that were pushed in any order into form. */
void pgo_line_ranges_settle(pgo_line_ranges *ranges);

/* Whether the set has a line from `first` to `last`. */
bool pgo_line_ranges_meet(const pgo_line_ranges *ranges, uint32_t first, uint32_t last);

static inline bool pgo_line_ranges_have(const pgo_line_ranges *ranges, uint32_t line)
{
    return pgo_line_ranges_meet(ranges, line, line);
}

#endif
