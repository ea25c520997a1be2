/* Choosing the functions of a view that `show` is to print. */
#ifndef PGO_ANALYSIS_SHOW_SELECT_H
#define PGO_ANALYSIS_SHOW_SELECT_H

#include "analysis/view.h"

/* All zero chooses every function. A function must meet each condition. */
typedef struct pgo_selection {
    const char *name; /* a part of its name or context, or the whole name of an MD5; or NULL */
    bool demangle;    /* that part may also be of the demangled name */
    uint64_t cutoff;  /* its largest count is at least this */
    bool is_below;    /* or instead, is less */
    bool is_covered;  /* it has a count that is not zero */
    bool is_hot;
    size_t limit; /* it is among the first so many that meet the others; 0: any */
} pgo_selection;

/* In the order of the view; free its items. */
typedef PGO_VEC(const pgo_view_function *) pgo_view_list;

bool pgo_view_select(const pgo_view *view, const pgo_selection *selection, pgo_view_list *list,
                     pgo_failure *err);

#endif
