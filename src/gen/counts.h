/* A recording boiled down to addresses: how often each range of code ran straight through, and how
 * often each branch was taken. This is what an unsymbolized profile holds. */
#ifndef PGO_GEN_COUNTS_H
#define PGO_GEN_COUNTS_H

#include "gen/account.h"
#include "gen/count_table.h"

typedef enum pgo_context_kind {
    PGO_CONTEXT_NONE,   /* every owner is 0 */
    PGO_CONTEXT_STACKS, /* paths, outermost first, in which `a` is the address of a call */
    PGO_CONTEXT_NAMED,  /* `a` points to a pgo_sample_context */
} pgo_context_kind;

/* All zero is empty. The owner of a range or branch is the context in which it ran, or 0. */
typedef struct pgo_counts {
    pgo_count_table ranges;   /* a and b: the addresses of the first and last instruction */
    pgo_count_table branches; /* a and b: from, which may be PGO_OUTSIDE, and to */
    pgo_count_table accesses; /* a and b: an instruction, and the data that it touched */
    pgo_count_table contexts;
    pgo_context_kind kind;

    bool keeps_lost_ranges;
    pgo_count_table lost_ranges; /* owned by their outcome */
    pgo_count_table bad_returns; /* a: a return address that no call precedes */
} pgo_counts;

void pgo_counts_free(pgo_counts *counts);

/* Enters a range in the account, unless it is another binary's, and keeps note of a lost one. */
void pgo_counts_note_range(pgo_counts *counts, pgo_gen_account *account, pgo_outcome outcome,
                           uint64_t first, uint64_t last, uint64_t count, pgo_failure *err);

/* Sorts the ranges and the branches, which ends the adding. */
bool pgo_counts_sort(pgo_counts *counts, unsigned threads, pgo_failure *err);

/* The contexts of sorted counts, one by one. Start at zero. */
typedef struct pgo_context_counts {
    uint32_t owner;
    pgo_count_slice ranges, branches;
    size_t ranges_seen, branches_seen;
} pgo_context_counts;

bool pgo_counts_next(const pgo_counts *counts, pgo_context_counts *context);

typedef PGO_VEC(uint64_t) pgo_path;

/* Replaces `path` with the addresses of a stack, outermost first. */
bool pgo_counts_stack(const pgo_counts *counts, uint32_t stack, pgo_path *path, pgo_failure *err);

/* The reverse: the number of the stack with these addresses, which may be new. */
uint32_t pgo_counts_add_stack(pgo_counts *counts, const pgo_path *path, pgo_failure *err);

/* Addresses that all ran equally often. */
typedef struct pgo_count_span {
    uint64_t first, last, count;
} pgo_count_span;

/* Ranges, which may overlap, summed into spans, which do not. Start at zero and reuse. */
typedef struct pgo_spans {
    PGO_VEC(pgo_count_span) disjoint; /* by address */
    PGO_VEC(struct pgo_span_edge) edges;
} pgo_spans;

/* A count of zero still marks its addresses as covered. */
bool pgo_spans_add(pgo_spans *spans, uint64_t first, uint64_t last, uint64_t count,
                   pgo_failure *err);

/* Makes the spans of `ranges` and of those added since the last call. */
bool pgo_spans_sum(pgo_spans *spans, pgo_count_slice ranges, pgo_failure *err);

/* 0 where there is no span. */
uint64_t pgo_spans_count_at(const pgo_spans *spans, uint64_t address);
void pgo_spans_free(pgo_spans *spans);

#endif
