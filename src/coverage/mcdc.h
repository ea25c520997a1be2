/* Modified condition/decision coverage (MC/DC).
 *
 * A function's bitmap has a bit for each test vector of each decision, which tells whether it ran.
 * A condition is covered if two vectors that ran have different results, and it is the only one
 * that both evaluate and on which they differ. Those two are its *independence pair*. */
#ifndef PGO_COVERAGE_MCDC_H
#define PGO_COVERAGE_MCDC_H

#include "coverage/mapping/mapping.h"

/* For a decision's conditions times its test vectors that ran. */
enum { PGO_COV_MAX_VECTOR_CELLS = 1 << 20 };

typedef enum pgo_cov_truth { PGO_COV_FALSE, PGO_COV_TRUE, PGO_COV_UNEVALUATED } pgo_cov_truth;

/* What ran of a decision. All zero is nothing. */
typedef struct pgo_cov_outcome {
    /* The vectors that gave false come first; each half is in the order of their numbers. */
    uint32_t vector_count, false_count;
    const uint8_t *vectors;     /* for each, a pgo_cov_truth for each condition */
    const uint32_t (*pairs)[2]; /* for each condition, the two vectors from 1, or zeros */
} pgo_cov_outcome;

/* The outcome of each of the mapping's decisions, in `arena`; NULL on failure. LLVM 18 numbered
 * the bits in another way, which the mapping usually shows; `is_llvm_18` says that it is known. */
const pgo_cov_outcome *pgo_cov_read_outcomes(const pgo_cov_mapping *mapping, pgo_str bitmap,
                                             bool is_llvm_18, pgo_arena *arena, pgo_failure *err);

static inline bool pgo_cov_has_pair(const pgo_cov_outcome *outcome, size_t condition)
{
    return outcome->pairs && outcome->pairs[condition][0];
}

/* Such a condition cannot be covered, and does not count. */
static inline bool pgo_cov_is_constant(const pgo_cov_mapping *mapping,
                                       const pgo_cov_condition *condition)
{
    const pgo_cov_branch *branch = &mapping->branches[condition->branch];
    return branch->values[false] == 0 || branch->values[true] == 0;
}

#endif
