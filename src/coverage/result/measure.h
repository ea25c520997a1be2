/* From one file of the model to its lines, branches, decisions and functions.
 *
 * The variants whose bodies start at one place are a *group*: one function of the source. Each
 * variant is measured by itself, since one build may skip what another compiles, and then the
 * group's are added up. */
#ifndef PGO_COVERAGE_RESULT_MEASURE_H
#define PGO_COVERAGE_RESULT_MEASURE_H

#include "coverage/result/attribution.h"
#include "coverage/result/result.h"
#include "coverage/segments.h"

/* A run reaches the point if that value of that mapping is above zero in it. */
typedef struct pgo_cov_link {
    uint32_t mapping, value;
    pgo_result_point point;
} pgo_cov_link;

typedef PGO_VEC(pgo_cov_link) pgo_cov_links;

typedef struct pgo_cov_group {
    const pgo_cov_variant *const *variants;
    size_t count;
    pgo_cov_place start, end;
    pgo_cov_place code_end; /* without gaps */
    bool has_counters;      /* in any variant */
} pgo_cov_group;

/* A count that is being added up from variants; see pgo_cov_mapping_counts.is_repeat. */
typedef struct pgo_cov_partial {
    uint64_t sum, repeated;
} pgo_cov_partial;

static inline void pgo_cov_add_partial(pgo_cov_partial *total, pgo_cov_partial part)
{
    total->sum = pgo_add_saturating(total->sum, part.sum);
    total->repeated = pgo_max(total->repeated, part.repeated);
}

typedef struct pgo_cov_measuring {
    /* Set by the caller. */
    const pgo_cov_attribution *attribution;
    const pgo_cov_file *file;
    pgo_cov_links *links; /* to append to; NULL if they are not wanted */
    pgo_arena *arena;     /* for the items */
    pgo_failure *err;

    /* The points count from 0 in each file. */
    pgo_result_items items;
    pgo_result_point point_count;
    PGO_VEC(pgo_cov_group) groups; /* by their start */
} pgo_cov_measuring;

/* Fills in all but the totals. */
bool pgo_cov_measure(pgo_cov_measuring *m);

/* Its steps, in this order, after the groups are found. */
bool pgo_cov_measure_lines(pgo_cov_measuring *m);
bool pgo_cov_measure_branches(pgo_cov_measuring *m);

static inline uint32_t pgo_cov_mapping_index(const pgo_cov_measuring *m,
                                             const pgo_cov_variant *variant)
{
    return (uint32_t)(variant->sum.mapping - m->attribution->coverage.programs->mappings);
}

static inline pgo_cov_partial pgo_cov_partial_of(const pgo_cov_measuring *m,
                                                 const pgo_cov_variant *variant, uint32_t value)
{
    uint64_t count = variant->sum.values[value];
    if (m->attribution->mappings[pgo_cov_mapping_index(m, variant)].is_repeat)
        return (pgo_cov_partial){.repeated = count};
    return (pgo_cov_partial){.sum = count};
}

static inline uint64_t pgo_cov_final_count(const pgo_cov_measuring *m, pgo_cov_partial partial)
{
    uint64_t count = pgo_max(partial.sum, partial.repeated);
    return m->attribution->coverage.has_only_bits ? count != 0 : count;
}

/* A unit that only saw a function maps all of its text as one region without a counter, comments
 * too. That stands for the function only if no unit compiled it. */
static inline bool pgo_cov_variant_counts(const pgo_cov_group *group, size_t index)
{
    return !group->has_counters || group->variants[index]->sum.mapping->counter_count;
}

#endif
