/* Finding the conditions of each decision. A mapping does not say which belong together, so they
 * are paired by their places, as a walk reads the text through its expansions.
 *
 * A condition goes to the narrowest decision around it that still lacks its id. All that is in one
 * argument of a macro has one place, and there decisions fill up in their order. Compilers have
 * left out conditions that lie in system headers; a decision that is no graph for such reasons is
 * dropped. */
#ifndef PGO_COVERAGE_MAPPING_PAIRING_H
#define PGO_COVERAGE_MAPPING_PAIRING_H

#include "base/alloc.h"
#include "base/map.h"
#include "coverage/mapping/mapping.h"

enum { PGO_COV_MAX_OPEN_DECISIONS = 4096 }; /* around one place */

typedef struct pgo_cov_range {
    pgo_cov_place start, end;
} pgo_cov_range;

/* Start at zero, and reuse. */
typedef struct pgo_cov_pairing {
    PGO_VEC(pgo_cov_decision) complete; /* linked, with their conditions in the arena */

    /* For each fragment, where the walk is in it: at a condition, or at the expansion that leads to
     * it. The caller keeps this up to date. */
    PGO_VEC(pgo_cov_range) at;

    PGO_VEC(struct pgo_cov_open_decision) open; /* in the order of the walk */
    PGO_VEC(struct pgo_cov_taken_condition) taken;
    pgo_map taken_ids;
    uint32_t opened;
} pgo_cov_pairing;

/* For the next mapping. */
bool pgo_cov_pairing_start(pgo_cov_pairing *pairing, size_t fragment_count, pgo_failure *err);

bool pgo_cov_meet_decision(pgo_cov_pairing *pairing, const pgo_cov_decision *decision,
                           pgo_failure *err);
bool pgo_cov_meet_condition(pgo_cov_pairing *pairing, const pgo_cov_condition *condition,
                            pgo_arena *arena, pgo_failure *err);
void pgo_cov_leave_fragment(pgo_cov_pairing *pairing, uint32_t fragment);

void pgo_cov_pairing_free(pgo_cov_pairing *pairing);

#endif
