/* What sorts of input a merge had, and what follows from that: whether they can be merged at all,
 * which indexed version suits the result, and what to warn of. */
#ifndef PGO_INSTR_MERGE_CENSUS_H
#define PGO_INSTR_MERGE_CENSUS_H

#include "instr/merge/merge.h"

/* One input. Each of the sets has a bit for every version of that format that it holds. */
typedef struct pgo_traits {
    uint16_t raw_versions, indexed_versions, memprof_versions;
    bool has_bitmaps, has_memop_sizes, has_vtables, has_memprof, is_correlated;

    /* Over those of its modules that have records: a profile with none has no kind. */
    bool has_records;
    uint64_t flags_set, flags_clear;
    uint64_t flags; /* over all modules */
} pgo_traits;

/* Notes a module with those flags. */
void pgo_traits_add_module(pgo_traits *traits, uint64_t flags, bool has_records);

static inline void pgo_traits_add_shape(pgo_traits *traits, const pgo_shape *shape)
{
    traits->has_bitmaps |= shape->bitmap_bytes != 0;
    traits->has_memop_sizes |= shape->sites[PGO_MEMOP_SIZES] != 0;
    traits->has_vtables |= shape->sites[PGO_VTABLES] != 0;
}

void pgo_traits_merge(pgo_traits *traits, const pgo_traits *other);

typedef struct pgo_census {
    const pgo_input *inputs;
    const pgo_traits *traits; /* of each input; all zero for one that was not merged */
    size_t count;
    const pgo_instr_merge_options *options;
} pgo_census;

/* The flags of the result. Fails if the inputs' counters mean different things. */
bool pgo_census_flags(const pgo_census *census, uint64_t *flags, pgo_error *err);

/* Sets the version of `profile`, whose flags and extras are final. Returns whether static functions
 * must be named "file:function", as up to LLVM 17, and not "file;function". */
bool pgo_census_version(const pgo_census *census, pgo_instr_profile *profile);

#endif
