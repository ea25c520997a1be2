/* The coverage model: source file -> instances of functions -> regions, branches and decisions,
 * with counts.
 *
 * An *instance* is a function with the values of its mapping: an instantiation of a template, a
 * copy of a static function, or the only one. A *policy* makes the model. It chooses the instances
 * and their counts, lets pgo_cov_arrange sort them into files, and defines the totals;
 * llvm/policy.h is LLVM's. Writers only read the model, mostly through segments.h and listing.h. */
#ifndef PGO_COVERAGE_MODEL_H
#define PGO_COVERAGE_MODEL_H

#include "coverage/mcdc.h"
#include "coverage/programs.h"

typedef struct pgo_cov_instance {
    const pgo_cov_mapping *mapping;  /* one of programs->mappings; it has a body */
    const uint64_t *values;          /* the model's `zeros` if it never ran */
    const pgo_cov_outcome *outcomes; /* one for each decision */
    pgo_str name;                    /* empty if the programs' names were not read */
} pgo_cov_instance;

/* How often it was called. */
static inline uint64_t pgo_cov_count_of(const pgo_cov_instance *instance)
{
    return instance->values[instance->mapping->regions[0].value];
}

/* The instances that have one mapping. Work on lines and branches is done once for them all. */
typedef struct pgo_cov_variant {
    pgo_cov_instance sum; /* of their values; no name and no outcomes */
    const pgo_cov_instance **instances;
    size_t instance_count;
} pgo_cov_variant;

typedef enum pgo_cov_unit {
    PGO_COV_REGIONS,
    PGO_COV_FUNCTIONS,
    PGO_COV_INSTANCES,
    PGO_COV_LINES,
    PGO_COV_BRANCHES, /* each side counts */
    PGO_COV_CONDITIONS,
    PGO_COV_UNITS
} pgo_cov_unit;

typedef struct pgo_cov_ratio {
    uint64_t covered, total;
} pgo_cov_ratio;

typedef struct pgo_cov_totals {
    pgo_cov_ratio of[PGO_COV_UNITS];
} pgo_cov_totals;

static inline double pgo_cov_percent(pgo_cov_ratio ratio)
{
    return pgo_share(ratio.covered, ratio.total) * 100;
}

static inline void pgo_cov_tally(pgo_cov_ratio *ratio, bool is_covered, uint64_t amount)
{
    ratio->covered += is_covered ? amount : 0;
    ratio->total += amount;
}

static inline void pgo_cov_add_totals(pgo_cov_totals *sum, const pgo_cov_totals *part)
{
    for (size_t unit = 0; unit < PGO_COV_UNITS; unit++) {
        sum->of[unit].covered += part->of[unit].covered;
        sum->of[unit].total += part->of[unit].total;
    }
}

/* A file has every instance and variant with a fragment in it, be that only a macro's. */
typedef struct pgo_cov_file {
    pgo_str path; /* followed by a NUL */
    uint32_t path_index;
    const pgo_cov_instance **instances; /* in the model's order */
    const pgo_cov_variant **variants;   /* those with their body here first, by its start */
    size_t instance_count, variant_count, body_count;
    pgo_cov_totals totals; /* zero until the policy sets them */
} pgo_cov_file;

/* For a walk through the file's variants that is at `index`: starts to fetch later ones, a link of
 * the chain from variant to mapping to fragments at a time. */
static inline void pgo_cov_prefetch_variants(const pgo_cov_file *file, size_t index)
{
    if (index + 6 >= file->variant_count)
        return;
    pgo_prefetch(file->variants[index + 6]);
    pgo_prefetch(file->variants[index + 4]->sum.mapping);
    const pgo_cov_mapping *mapping = file->variants[index + 2]->sum.mapping;
    for (size_t i = 0; i <= mapping->fragment_count; i += 64 / sizeof *mapping->fragments)
        pgo_prefetch(&mapping->fragments[i]);
}

/* Lists of functions have an instance under the file of its first fragment. */
static inline bool pgo_cov_is_listed_in(const pgo_cov_instance *instance, const pgo_cov_file *file)
{
    return instance->mapping->fragments[0].path == file->path_index;
}

typedef PGO_VEC(pgo_cov_file *) pgo_cov_files;

static inline pgo_cov_totals pgo_cov_totals_of(const pgo_cov_files *files)
{
    pgo_cov_totals sum = {0};
    for (size_t i = 0; i < files->count; i++)
        pgo_cov_add_totals(&sum, &files->items[i]->totals);
    return sum;
}

typedef struct pgo_coverage {
    const pgo_cov_programs *programs;
    bool has_only_bits; /* a count only tells whether something ran */
    PGO_VEC(pgo_cov_instance) instances;
    const uint64_t *zeros; /* enough for any mapping */

    pgo_cov_file *files; /* by path */
    size_t file_count;
    pgo_arena arena;
} pgo_coverage;

/* `programs`, whose mappings are decoded, must outlive the model. */
bool pgo_coverage_start(pgo_coverage *coverage, const pgo_cov_programs *programs, pgo_failure *err);

/* Completes `values`, which has its zero and its counters. */
void pgo_cov_apply_expressions(const pgo_cov_mapping *mapping, uint64_t *values);

/* The values of `mapping`, in the model's arena; NULL on failure. `counters` are at least as many
 * as it needs, or NULL for zeros. A difference that would be negative wraps round. */
const uint64_t *pgo_cov_evaluate(pgo_coverage *coverage, const pgo_cov_mapping *mapping,
                                 const uint64_t *counters, pgo_failure *err);

/* Makes the variants and the files, once all instances are there. */
bool pgo_cov_arrange(pgo_coverage *coverage, pgo_failure *err);

/* NULL if there is none. */
pgo_cov_file *pgo_cov_find_file(const pgo_coverage *coverage, pgo_str path);

void pgo_coverage_free(pgo_coverage *coverage);

/* How many of the file's variants, from `first` (< body_count) on, have bodies that start at one
 * place. They are one function of the source. */
static inline size_t pgo_cov_group_size(const pgo_cov_file *file, size_t first)
{
    pgo_cov_place start = pgo_cov_body_start(file->variants[first]->sum.mapping);
    size_t end = first + 1;
    while (end < file->body_count && pgo_cov_body_start(file->variants[end]->sum.mapping) == start)
        end++;
    return end - first;
}

#endif
