/* The calls that a sample profile holds as frames: inlined callees, and contexts below others.
 *
 * Their samples are not on the lines of the caller, so a line that does its work through such a
 * call would look cold. Here each call site has all the samples that lie below it. */
#ifndef PGO_REPORT_NESTED_CALLS_H
#define PGO_REPORT_NESTED_CALLS_H

#include "analysis/report/sheet.h"

/* The sum over all copies of the caller on one side. */
typedef struct pgo_nested_call {
    uint32_t row; /* of the caller */
    int side;
    pgo_location at;
    const pgo_sample_name *callee;
    uint64_t calls; /* those that are not among the caller's call targets */
    uint64_t below; /* in the callee and all that it calls; recursion counts once */
    bool is_inlined;
    bool is_open; /* while the profile is walked: the walk is inside this call */
} pgo_nested_call;

/* By row. Free `items`. */
typedef PGO_VEC(pgo_nested_call) pgo_nested_calls;

/* Of the sheet's rows, on each side whose places it shows. */
bool pgo_nested_calls_gather(pgo_nested_calls *calls, const pgo_sheet *sheet, pgo_failure *err);

#endif
