/* The order in which the entries of one of the section's hash tables lie in the file. */
#ifndef PGO_MEMPROF_SECTION_CHAINS_H
#define PGO_MEMPROF_SECTION_CHAINS_H

#include "base/alloc.h"

typedef struct pgo_chain_entry {
    uint64_t key; /* which is its own hash */
    uint32_t id;
} pgo_chain_entry;

/* Sorts the entries by bucket and returns the number of buckets, a power of two; 0 on failure.
 * Within a bucket they come as LLVM would write them had it added them in the given order, because
 * `show` lists records as they lie in the file. */
size_t pgo_arrange_chains(pgo_chain_entry *entries, size_t count, pgo_failure *err);

#endif
