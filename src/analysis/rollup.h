/* A profile, and perhaps a baseline beside it, folded by the names of functions.
 *
 * All the records, contexts and inlined copies of a name make one function. The stacks make one
 * tree, in which calls from different lines of a caller are a single node; an instrumented profile
 * has only roots. Names are borrowed from the views. `diff` and `report` both take a function's
 * share from here.
 *
 * A sampled profile beside an instrumented one is *mixed*. The two kinds spell a static function
 * differently, and samples need not say which file's it is, so there a function is a bare symbol.
 */
#ifndef PGO_ANALYSIS_ROLLUP_H
#define PGO_ANALYSIS_ROLLUP_H

#include "analysis/view.h"
#include "base/index.h"

/* What indexes each pair of numbers. */
enum { PGO_CURRENT, PGO_BASELINE, PGO_SIDES };

#define PGO_ROLLUP_NONE UINT32_MAX

typedef struct pgo_rollup_function {
    pgo_str name;
    uint64_t self[PGO_SIDES];
    uint64_t total[PGO_SIDES]; /* with all that is below it in the tree, counting recursion once */
    uint64_t entry, max;       /* now; what the binary has inlined is entered by no call */
    uint32_t root;             /* its node without callers, if it has one */
    uint32_t first_copy;
    bool is_in[PGO_SIDES];
} pgo_rollup_function;

/* One record, context or inlined copy of a function. */
typedef struct pgo_rollup_copy {
    union {
        const pgo_view_function *counted;
        const pgo_sample_node *sampled;
    };
    uint32_t next; /* of the same function, in no particular order; or PGO_ROLLUP_NONE */
    int side;
} pgo_rollup_copy;

typedef struct pgo_rollup_node {
    uint32_t parent, function;
    uint64_t self[PGO_SIDES], total[PGO_SIDES];
    bool is_inlined;   /* at each of its call sites; now, unless only the baseline has it */
    bool is_recursive; /* one of its callers is the same function */
} pgo_rollup_node;

typedef struct pgo_rollup {
    const pgo_view *views[PGO_SIDES]; /* the second may be NULL */
    uint64_t total[PGO_SIDES];
    double whole[PGO_SIDES]; /* the same, but it cannot saturate */
    PGO_VEC(pgo_rollup_function) functions;
    PGO_VEC(pgo_rollup_node) nodes; /* each comes after its parent */
    PGO_VEC(pgo_rollup_copy) copies;
    uint32_t *by_sample_name[PGO_SIDES]; /* a name's id -> one more than its function, or 0 */
    pgo_index by_name;
    bool by_md5; /* one side has only the MD5s of names */
    bool is_mixed;
    pgo_map
        by_symbol; /* if it is mixed, in place of `by_name`: MD5 -> one more than the function */
} pgo_rollup;

/* `before` may be NULL. Free the rollup whether or not this succeeds. */
bool pgo_rollup_build(pgo_rollup *rollup, const pgo_view *now, const pgo_view *before,
                      unsigned threads, pgo_failure *err);
void pgo_rollup_free(pgo_rollup *rollup);

/* PGO_ROLLUP_NONE if neither profile has that function. */
uint32_t pgo_rollup_find(const pgo_rollup *rollup, pgo_str name);

/* The same, and quicker, for a name in the sample profile of that side. */
uint32_t pgo_rollup_find_sampled(const pgo_rollup *rollup, int side, const pgo_sample_name *name);

/* The part of one side's total that `counts[side]` is, from 0 to 1. */
static inline double pgo_rollup_share(const pgo_rollup *rollup, const uint64_t *counts, int side)
{
    return counts[side] ? (double)counts[side] / rollup->whole[side] : 0;
}

/* The larger of the two shares, by which what vanished ranks as high as what appeared. */
static inline double pgo_rollup_weight(const pgo_rollup *rollup, const uint64_t *counts)
{
    double now = pgo_rollup_share(rollup, counts, PGO_CURRENT);
    double before = pgo_rollup_share(rollup, counts, PGO_BASELINE);
    return now > before ? now : before;
}

/* The sum of each function's smaller share. */
double pgo_rollup_overlap(const pgo_rollup *rollup);

#endif
