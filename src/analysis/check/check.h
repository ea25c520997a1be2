/* Is a profile sound, and does it still match a build?
 *
 * Everything is weighed by counts, not by functions: one hot function that no longer matches costs
 * more than a thousand cold ones. Results borrow from the subject. */
#ifndef PGO_ANALYSIS_CHECK_CHECK_H
#define PGO_ANALYSIS_CHECK_CHECK_H

#include "analysis/check/build.h"

typedef struct pgo_finding {
    const char *code; /* static, for scripts */
    bool is_problem;  /* the profile will mislead a compiler; otherwise it only may */
    char *message;    /* owned */
    pgo_str culprit;  /* a function's name or an input's path; may be empty */
} pgo_finding;

typedef enum pgo_standing {
    PGO_MATCHED,
    PGO_CHANGED,
    PGO_MOVED,
    PGO_GONE,
    PGO_STANDINGS
} pgo_standing;

typedef enum pgo_mismatch_cause {
    PGO_CAUSE_CONTROL_FLOW,
    PGO_CAUSE_VERSION,
    PGO_CAUSE_LINES_SHIFTED,
    PGO_CAUSE_LINES_MISSING,
    PGO_CAUSE_PATH,
    PGO_CAUSE_LINKAGE,
    PGO_CAUSE_RENAMED,
    PGO_CAUSE_ABSENT,
} pgo_mismatch_cause;

typedef struct pgo_mismatch {
    const pgo_view_function *function;
    pgo_standing standing;
    pgo_mismatch_cause cause;
    double counts; /* those that are lost: all of the function's, unless its lines shifted */
    pgo_str now;   /* its name in the build, if that is another */
    uint32_t line; /* from this line offset on, */
    int shift;     /* lines are this much further down */
} pgo_mismatch;

/* A rule for `merge --remap-path`. */
typedef struct pgo_remap_rule {
    pgo_str from, to;
} pgo_remap_rule;

/* Zero it, then set `subject`. */
typedef struct pgo_check {
    const pgo_subject *subject;
    PGO_VEC(pgo_finding) findings; /* problems first */

    const pgo_build *build; /* NULL until it is matched with one */
    double counts[PGO_STANDINGS];
    size_t functions[PGO_STANDINGS];
    PGO_VEC(pgo_mismatch) mismatches; /* by standing, then by falling counts */
    PGO_VEC(pgo_remap_rule) cure;
    double cured_counts;
} pgo_check;

bool pgo_check_soundness(pgo_check *check, pgo_failure *err);
bool pgo_check_is_sound(const pgo_check *check);

/* `build` was read for the subject, and outlives the check. */
bool pgo_check_match(pgo_check *check, const pgo_build *build, pgo_failure *err);
void pgo_check_free(pgo_check *check);

/* Each list has at most `top` rows. Failures go to out->err. */
void pgo_put_check(pgo_buffer *out, const pgo_check *check, size_t top);
void pgo_put_check_json(pgo_buffer *out, const pgo_check *check, size_t top);

/* The rest serves pgo_check_match. */

/* Sets all of `verdict` but its function, for one whose name the build has. */
bool pgo_match_lines(const pgo_build *build, uint64_t md5, const pgo_view_body *body,
                     pgo_mismatch *verdict, pgo_failure *err);

/* Fills in the cure from the mismatches, which are in the order of the view. */
bool pgo_find_cure(pgo_check *check, pgo_failure *err);

#endif
