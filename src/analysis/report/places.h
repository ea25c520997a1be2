/* The counts and calls inside the functions of a sheet, summed over all their copies. */
#ifndef PGO_REPORT_PLACES_H
#define PGO_REPORT_PLACES_H

#include "analysis/report/nested_calls.h"

typedef struct pgo_report_location {
    uint32_t row;
    bool is_call;
    uint64_t hash; /* of an instrumented record: counters compare only where this is equal */
    pgo_location at;
    pgo_str target;
    uint32_t callee; /* the target's function in the rollup, or PGO_ROLLUP_NONE */
    uint64_t count[PGO_SIDES];
    uint64_t below[PGO_SIDES]; /* of a call: the samples that are known to lie below it */
    bool is_inlined;           /* of a call: in some copy */
    bool is_in[PGO_SIDES];
} pgo_report_location;

/* By row and hash; then counts before calls, by location, and by falling count. Free `items`. */
typedef PGO_VEC(pgo_report_location) pgo_places;

/* Of the rows from `first` up to `end`. */
bool pgo_places_gather(pgo_places *places, const pgo_sheet *sheet, const pgo_nested_calls *nested,
                       size_t first, size_t end, pgo_failure *err);

#endif
