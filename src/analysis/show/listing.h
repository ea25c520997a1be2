/* The chosen functions of a view, as `show` prints them. Failures go to out->err. */
#ifndef PGO_ANALYSIS_SHOW_LISTING_H
#define PGO_ANALYSIS_SHOW_LISTING_H

#include "analysis/show/select.h"

typedef struct pgo_listing {
    const pgo_view *view;
    pgo_view_list functions;
    bool demangle;
} pgo_listing;

/* Two lines on the hot functions of the whole view, and then a table with a row for each. */
void pgo_put_hot_table(pgo_buffer *out, const pgo_listing *listing);

/* A line for each: its name, or its name with its largest count and its total. */
void pgo_put_function_names(pgo_buffer *out, const pgo_listing *listing, bool with_counts);

/* How many functions have their largest count below `cutoff`, and how many do not. */
void pgo_put_cutoff_counts(pgo_buffer *out, uint64_t cutoff, uint64_t below, uint64_t above);

/* A paragraph for each. */
void pgo_put_function_details(pgo_buffer *out, const pgo_listing *listing, bool with_counts,
                              bool with_calls);

/* An array with an object for each. `with_contexts` adds a member that LLVM's form lacks. */
void pgo_put_functions_json(pgo_buffer *out, const pgo_listing *listing, bool with_contexts);

#endif
