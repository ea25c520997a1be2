/* The expansions, branches and decisions in a stretch of text: a whole file, or one fragment of one
 * instance. The lists are in the order of the model's instances, and then of their mappings. */
#ifndef PGO_COVERAGE_LISTING_H
#define PGO_COVERAGE_LISTING_H

#include "coverage/model.h"

/* A region, a branch or a decision of an instance. */
typedef struct pgo_cov_item {
    const pgo_cov_instance *instance;
    uint32_t index;
} pgo_cov_item;

typedef PGO_VEC(pgo_cov_item) pgo_cov_items;

/* Which of the lists are wanted. The others stay empty. */
enum { PGO_COV_LIST_EXPANSIONS = 1, PGO_COV_LIST_BRANCHES = 2, PGO_COV_LIST_DECISIONS = 4 };

/* Start at zero, and reuse. */
typedef struct pgo_cov_listing {
    pgo_cov_items expansions; /* of a file: only those in the bodies of functions */
    pgo_cov_items branches, decisions;
} pgo_cov_listing;

bool pgo_cov_list_file(pgo_cov_listing *listing, const pgo_cov_file *file, unsigned wanted,
                       pgo_failure *err);

/* The same with the sum of each variant in place of its instances, and so without decisions. */
bool pgo_cov_list_sums(pgo_cov_listing *listing, const pgo_cov_file *file, unsigned wanted,
                       pgo_failure *err);

bool pgo_cov_list_fragment(pgo_cov_listing *listing, const pgo_cov_instance *instance,
                           uint32_t fragment, unsigned wanted, pgo_failure *err);
void pgo_cov_listing_free(pgo_cov_listing *listing);

static inline const pgo_cov_region *pgo_cov_region_of(pgo_cov_item item)
{
    return &item.instance->mapping->regions[item.index];
}

static inline const pgo_cov_branch *pgo_cov_branch_of(pgo_cov_item item)
{
    return &item.instance->mapping->branches[item.index];
}

static inline uint64_t pgo_cov_branch_count(pgo_cov_item item, bool side)
{
    return item.instance->values[pgo_cov_branch_of(item)->values[side]];
}

static inline const pgo_cov_decision *pgo_cov_decision_of(pgo_cov_item item)
{
    return &item.instance->mapping->decisions[item.index];
}

static inline const pgo_cov_outcome *pgo_cov_outcome_of(pgo_cov_item item)
{
    return &item.instance->outcomes[item.index];
}

/* The conditions of a decision that can be covered, and those that are. */
pgo_cov_ratio pgo_cov_count_conditions(pgo_cov_item item);

#endif
