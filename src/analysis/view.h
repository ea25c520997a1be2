/* One view of both kinds of profile, on which every question about a profile is answered.
 *
 * It lists functions, each with a total, an entry count and a largest count. A function's body is
 * loaded on request: frames (the function and then the callees inlined into it), each with located
 * counts and call targets. The view borrows from its profile, which must outlive it. */
#ifndef PGO_ANALYSIS_VIEW_H
#define PGO_ANALYSIS_VIEW_H

#include "instr/model.h"
#include "sample/summary.h"

typedef struct pgo_view_function {
    pgo_str name;  /* without any calling context */
    uint64_t hash; /* of its control flow; 0 in a sample profile without probes */
    uint64_t total, max;
    uint64_t entry; /* if the view has entry counts */
    size_t place;   /* in the order of names, and then of hashes or of the tree of contexts */
    union {
        const pgo_record *record;
        const pgo_sample_context *context;
    };
} pgo_view_function;

typedef struct pgo_view {
    const pgo_instr_profile *instr; /* one of these two is NULL */
    const pgo_sample_profile *sample;
    bool has_entries;                     /* IR instrumentation need not count a function's entry */
    uint64_t hot;                         /* counts of at least this make up 99% of the total */
    PGO_VEC(pgo_view_function) functions; /* by falling total, and then by name */
} pgo_view;

/* Of an IR profile, either the context-sensitive records or the others. Pseudo counts are no
 * counts, so their functions are left out. */
bool pgo_view_instr(pgo_view *view, const pgo_instr_profile *profile, bool context_sensitive,
                    unsigned threads, pgo_failure *err);

/* Without a summary, `hot` is left to the caller. */
bool pgo_view_sample(pgo_view *view, const pgo_sample_profile *profile,
                     const pgo_sample_summary *summary, pgo_failure *err);
void pgo_view_free(pgo_view *view);

/* How a view lists one context. */
pgo_view_function pgo_view_sample_function(const pgo_sample_profile *profile,
                                           const pgo_sample_context *context);

/* The name that tells a function from all others: in a profile with contexts, the whole context. */
void pgo_put_view_name(pgo_buffer *out, const pgo_view *view, const pgo_view_function *function,
                       bool demangle);

/* Of a name in a view, where a number stands for the name that has it as its MD5. */
uint64_t pgo_shown_name_md5(pgo_str name);

/* In an instrumented profile, the line of a count's location is the number of its counter, and that
 * of a call's location is the number of its call site. */
typedef pgo_sample_line pgo_view_count;

typedef struct pgo_view_call {
    pgo_location at;
    pgo_str name; /* empty if the profile does not know it */
    uint64_t count;
} pgo_view_call;

typedef struct pgo_view_frame {
    pgo_str name;
    pgo_location site; /* in its caller */
    uint64_t total;
    size_t first_count, counts; /* by location */
    size_t first_call, calls;   /* by location, and then by falling count */
    size_t end;                 /* the frames after this one and before `end` are inlined into it */
} pgo_view_frame;

/* All zero is empty. Loading a function reuses the memory of the last. */
typedef struct pgo_view_body {
    PGO_VEC(pgo_view_frame) frames;
    PGO_VEC(pgo_view_count) counts;
    PGO_VEC(pgo_view_call) calls;
} pgo_view_body;

bool pgo_view_load(const pgo_view *view, const pgo_view_function *function, pgo_view_body *body,
                   pgo_failure *err);
void pgo_view_body_free(pgo_view_body *body);

#endif
