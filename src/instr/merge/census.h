/* What sorts of input a merge had, and what follows from that: whether they can be merged at all,
 * which indexed version suits the result, and what to warn of. */
#ifndef PGO_INSTR_MERGE_CENSUS_H
#define PGO_INSTR_MERGE_CENSUS_H

#include "instr/merge/merge.h"

/* What only some releases can hold, or hold in different ways. */
enum { PGO_HAS_BITMAPS = 1, PGO_HAS_MEMOP_SIZES = 2, PGO_HAS_VTABLES = 4 };

static inline uint8_t pgo_shape_features(const pgo_shape *shape)
{
    return (shape->bitmap_bytes ? PGO_HAS_BITMAPS : 0) |
           (shape->sites[PGO_MEMOP_SIZES] ? PGO_HAS_MEMOP_SIZES : 0) |
           (shape->sites[PGO_VTABLES] ? PGO_HAS_VTABLES : 0);
}

/* One input. Each of the sets has a bit for every version of that format that it holds. */
typedef struct pgo_traits {
    uint16_t raw_versions, indexed_versions, memprof_versions;
    uint8_t features; /* of its records */
    bool has_memprof, is_correlated;

    /* Over those of its modules that have records: a profile with none has no kind. */
    bool has_records;
    uint64_t flags_set, flags_clear;
    uint64_t flags; /* over all modules */
} pgo_traits;

/* Notes a module with those flags. */
void pgo_traits_add_module(pgo_traits *traits, uint64_t flags, bool has_records);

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
