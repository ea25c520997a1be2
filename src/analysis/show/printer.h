/* What a kind of profile provides to `show`. Failures go to show->out->err.
 *
 * A printer is free in how it gets at the functions. That of counters reads them one by one, since
 * LLVM lists them in the order of the file, repeats included, and since memory then stays small. */
#ifndef PGO_ANALYSIS_SHOW_PRINTER_H
#define PGO_ANALYSIS_SHOW_PRINTER_H

#include "analysis/show/listing.h"
#include "analysis/show/options.h"

/* The steps, in their order. Those after `open` may be NULL. */
typedef struct pgo_show_printer {
    size_t state_size;
    bool (*open)(pgo_show *show);      /* reads enough to fill in the facts */
    bool (*load_view)(pgo_show *show); /* for JSON, which is made from the view */
    void (*put_functions)(pgo_show *show);
    void (*put_summary)(pgo_show *show);
    void (*close)(pgo_show *show); /* even if `open` failed */
} pgo_show_printer;

extern const pgo_show_printer pgo_counter_printer; /* instr.c */
extern const pgo_show_printer pgo_sample_printer;  /* sample.c */
extern const pgo_show_printer pgo_memory_printer;  /* memory.c */

struct pgo_show {
    pgo_encoded_profile *profile;
    const pgo_show_options *options;
    pgo_buffer *out;
    const pgo_show_printer *printer;
    void *state; /* the printer's; it starts at zero */
    pgo_show_facts facts;
    pgo_view view;
    pgo_listing listing;
};

/* The functions of the view that meet the selection. The result lasts until the next call. */
static inline const pgo_listing *pgo_show_choose(pgo_show *show, pgo_selection selection)
{
    selection.demangle = show->options->demangle;
    show->listing.functions.count = 0;
    pgo_view_select(&show->view, &selection, &show->listing.functions, show->out->err);
    return &show->listing;
}

#endif
