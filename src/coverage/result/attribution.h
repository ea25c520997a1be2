/* Whose counts are these? The policy that makes the model for `pgokit cov`.
 *
 * A name and a structural hash do not tell a function: most `main`s have the same. So counts go
 * only to the programs whose build ids they come with. If one of those ids is that of no given
 * program, or there is none, they go by name and hash to any program.
 *
 * Every function of every program is in the model, whether or not a profile fits it. */
#ifndef PGO_COVERAGE_RESULT_ATTRIBUTION_H
#define PGO_COVERAGE_RESULT_ATTRIBUTION_H

#include "coverage/model.h"
#include "coverage/result/profiles.h"

/* What the instances of one mapping have besides their values. */
typedef struct pgo_cov_mapping_counts {
    uint8_t *bitmap; /* the union of theirs; or NULL */
    uint32_t bitmap_size;
    bool is_llvm_18;

    /* It was given counts that another build of the same source function was given too, since
     * nothing tells the two apart. They must not be added to each other. */
    bool is_repeat;
} pgo_cov_mapping_counts;

/* Start at zero. All lists are in the arena of `coverage`. */
typedef struct pgo_cov_attribution {
    pgo_coverage coverage;            /* its instances have no names and no outcomes */
    pgo_cov_mapping_counts *mappings; /* one for each of the programs' */

    /* For each instance. */
    const pgo_cov_symbol **symbols;
    uint8_t *doubts; /* see PGO_RESULT_STALE */

    bool has_doubts;
    bool has_counts, has_match; /* some function ran; some function got counts */
    bool has_stale;
} pgo_cov_attribution;

/* Notes in each sum the functions that got it. Free `coverage` whatever this returns. */
bool pgo_cov_attribute(pgo_cov_attribution *attribution, const pgo_cov_programs *programs,
                       pgo_cov_profiles *profiles, pgo_failure *err);

/* Counts stay far below 2^63, so a larger one is a difference that wrapped round. */
static inline bool pgo_cov_is_negative(uint64_t value)
{
    return value >> 63;
}

#endif
