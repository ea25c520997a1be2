/* What changed between two profiles, and how much of the new one's work the old one never saw.
 * Counts are taken as shares of their profile, so the lengths of runs do not matter.
 *
 * The rollup pairs functions and gives their shares. Within a function, records of one shape are
 * paired and compared counter by counter, which a sampled and an instrumented one cannot be. */
#ifndef PGO_ANALYSIS_DIFF_DIFF_H
#define PGO_ANALYSIS_DIFF_DIFF_H

#include "analysis/subject.h"

/* Arrays of two hold the old profile's value and then the new one's. */
enum { PGO_BEFORE, PGO_AFTER };

typedef enum pgo_change_kind {
    PGO_CHANGE_SHARE,     /* `shares` are the function's, of its profile */
    PGO_CHANGE_APPEARED,  /* likewise, for one that has no old counts */
    PGO_CHANGE_VANISHED,  /* or no new ones */
    PGO_CHANGE_BIAS,      /* they are a counter's, of the largest in its function */
    PGO_CHANGE_TARGET,    /* they are each side's main target's, of the calls at a site */
    PGO_CHANGE_UNTRAINED, /* `weight` is what falls on counters that the old profile has at zero */
    PGO_CHANGE_KINDS
} pgo_change_kind;

typedef struct pgo_change {
    pgo_str name;
    double weight; /* how much it matters, as a share of a profile */
    double shares[2];
    pgo_location at;
    uint32_t counters;      /* how many of the function's flipped, or are untrained */
    bool is_reshaped;       /* its hash differs, so no counter compares */
    const pgo_str *targets; /* two */
} pgo_change;

typedef PGO_VEC(pgo_change) pgo_changes;

/* Zero it, then set `sides`, from which the rest borrows. */
typedef struct pgo_diff {
    const pgo_subject *sides[2];
    pgo_changes changes[PGO_CHANGE_KINDS]; /* each by falling weight */
    double overlap;                        /* the sum of each counter's smaller share */
    double untrained;                      /* a share of the new profile */
    bool is_mixed;        /* of samples and counters, so those two are by function */
    bool has_moved_paths; /* a function vanished, and appeared under another */
    pgo_arena arena;
} pgo_diff;

bool pgo_diff_compute(pgo_diff *diff, unsigned threads, pgo_failure *err);
void pgo_diff_free(pgo_diff *diff);

/* Each list has at most `top` rows. Failures go to out->err. */
void pgo_put_diff(pgo_buffer *out, const pgo_diff *diff, size_t top);
void pgo_put_diff_json(pgo_buffer *out, const pgo_diff *diff, size_t top);

#endif
