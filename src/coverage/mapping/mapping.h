/* A mapping: which ranges of source text a function has, and how its counters give their counts.
 *
 * The function's text is a tree of *fragments* (LLVM's "file ids"): its own body, and one for each
 * macro or #include that it expands. A fragment lies in one file, and has
 *
 *   - regions, which nest: the innermost one at a place gives the count there;
 *   - branches: conditions, with a count for true and one for false;
 *   - decisions (MC/DC): boolean expressions, whose conditions are among the branches.
 *
 * A count is named by its index in the function's *values*: 0 is the constant zero, the counters
 * follow, and then the results of the expressions. A mapping holds no counts, so instantiations of
 * a template, and every program that has the function, share one. */
#ifndef PGO_COVERAGE_MAPPING_MAPPING_H
#define PGO_COVERAGE_MAPPING_MAPPING_H

#include "base/arena.h"
#include "base/number.h"

enum {
    PGO_COV_MAX_LINE = 1 << 26,
    PGO_COV_MAX_COUNTERS = 1 << 24, /* of one function */
    PGO_COV_MAX_DEPTH = 1024,       /* of expansions in expansions */
};

/* A line and a column, both from 1. Places compare as numbers. A column counts bytes, and
 * UINT32_MAX is the end of its line. */
typedef uint64_t pgo_cov_place;

static inline pgo_cov_place pgo_cov_place_at(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

static inline uint32_t pgo_cov_line_of(pgo_cov_place place)
{
    return (uint32_t)(place >> 32);
}

static inline uint32_t pgo_cov_column_of(pgo_cov_place place)
{
    return (uint32_t)place;
}

/* The numbers are those of the format, and of the JSON export. */
typedef enum pgo_cov_kind {
    PGO_COV_CODE,
    PGO_COV_EXPANSION, /* the use of a macro; it counts as the first region of its fragment does */
    PGO_COV_SKIPPED,   /* by the preprocessor, or only comments and blanks */
    PGO_COV_GAP,       /* between statements; it counts for a line only if nothing starts there */
    PGO_COV_BRANCH,
    PGO_COV_DECISION,
    PGO_COV_CONDITION, /* a branch that belongs to a decision */
} pgo_cov_kind;

typedef struct pgo_cov_region {
    pgo_cov_place start, end; /* the end is not included */
    uint32_t value;
    uint32_t fragment;
    uint32_t expanded; /* the fragment that an expansion leads to; else 0 */
    pgo_cov_kind kind; /* up to PGO_COV_GAP */
} pgo_cov_region;

typedef struct pgo_cov_branch {
    pgo_cov_place start, end;
    uint32_t values[2]; /* for false and true; 0 if the compiler *folded* that side away */
    uint32_t fragment;
    pgo_cov_kind kind; /* PGO_COV_BRANCH or PGO_COV_CONDITION */
} pgo_cov_branch;

enum { PGO_COV_DECIDED = -1 };

/* A node of a decision's graph. Each path from the first condition to a result is a *test vector*,
 * whose number is the sum of the `offsets` along it. */
typedef struct pgo_cov_condition {
    uint32_t branch;
    uint32_t id;         /* the compiler's number for it; 0 is evaluated first */
    int32_t next[2];     /* after false and true: an index of the conditions, or PGO_COV_DECIDED */
    uint32_t offsets[2]; /* likewise */
    uint32_t paths;      /* how many lead here */
} pgo_cov_condition;

typedef struct pgo_cov_decision {
    pgo_cov_place start, end;
    uint32_t fragment;
    uint32_t bitmap_index; /* where its test vectors are in the function's bitmap; see mcdc.c */
    uint32_t vector_count; /* of those that are possible */
    uint32_t condition_count;
    const pgo_cov_condition *conditions; /* the first, then in the order of their branches */
} pgo_cov_decision;

/* Its regions and branches end where those of the next fragment start. */
typedef struct pgo_cov_fragment {
    uint32_t path; /* an index of pgo_cov_programs.paths */
    uint32_t first_region, first_branch;
    bool has_branches; /* itself, or in what it expands */
    bool is_in_body;   /* it is the body, or expansions lead to it from there */
} pgo_cov_fragment;

/* Its operands are earlier values. */
typedef struct pgo_cov_expression {
    uint32_t left, right : 31, is_sum : 1;
} pgo_cov_expression;

typedef struct pgo_cov_mapping {
    const pgo_cov_fragment *fragments; /* and one more, which ends the last; no array is NULL */
    const pgo_cov_region *regions;     /* the first has the count of the function itself */
    const pgo_cov_branch *branches;
    const pgo_cov_decision *decisions; /* in the order of their last branches */
    const pgo_cov_expression *expressions;
    uint32_t fragment_count, region_count, branch_count, decision_count, expression_count;
    uint32_t counter_count; /* how many it needs */
    uint32_t line_count;    /* from the first to the last of each fragment, in all; saturates */
    uint32_t body;          /* the fragment that defines the function: the first not expanded */
} pgo_cov_mapping;

static inline size_t pgo_cov_value_count(const pgo_cov_mapping *mapping)
{
    return 1 + (size_t)mapping->counter_count + mapping->expression_count;
}

static inline const pgo_cov_region *pgo_cov_regions_of(const pgo_cov_mapping *mapping,
                                                       uint32_t fragment)
{
    return mapping->regions + mapping->fragments[fragment].first_region;
}

static inline const pgo_cov_branch *pgo_cov_branches_of(const pgo_cov_mapping *mapping,
                                                        uint32_t fragment)
{
    return mapping->branches + mapping->fragments[fragment].first_branch;
}

/* Whether the body has a region. A mapping without one shows nothing. */
static inline bool pgo_cov_has_body(const pgo_cov_mapping *mapping)
{
    return mapping->fragment_count && mapping->fragments[mapping->body].first_region <
                                          mapping->fragments[mapping->body + 1].first_region;
}

static inline pgo_cov_place pgo_cov_body_start(const pgo_cov_mapping *mapping)
{
    return pgo_cov_regions_of(mapping, mapping->body)->start;
}

static inline bool pgo_cov_is_folded(const pgo_cov_branch *branch)
{
    return branch->values[false] == 0 && branch->values[true] == 0;
}

#endif
