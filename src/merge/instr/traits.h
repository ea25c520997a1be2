/* What an input is and holds. From the traits of all follow whether they can be merged (kinds.c),
 * which indexed version suits the result (version.c), and what to warn of. */
#ifndef PGO_MERGE_INSTR_TRAITS_H
#define PGO_MERGE_INSTR_TRAITS_H

#include "instr/front_end_hash.h"
#include "instr/model.h"

/* What only some releases can hold, or hold in different ways. */
enum {
    PGO_HAS_BITMAPS = 1,
    PGO_HAS_MEMOP_SIZES = 2,
    PGO_HAS_VTABLES = 4,
    PGO_HAS_NARROW_DIGESTS = 8, /* these two mean nothing in an IR profile */
    PGO_HAS_WIDE_DIGESTS = 16,
    PGO_HAS_COLON_NAMES = 32, /* these two are noted only of text, which has no version to tell */
    PGO_HAS_SEMICOLON_NAMES = 64,
};

static inline uint8_t pgo_record_features(uint64_t hash, const pgo_shape *shape)
{
    static const uint8_t of_form[] = {
        [PGO_NARROW_DIGEST] = PGO_HAS_NARROW_DIGESTS, [PGO_WIDE_DIGEST] = PGO_HAS_WIDE_DIGESTS};
    return of_form[pgo_hash_form_of(hash)] | (shape->bitmap_bytes ? PGO_HAS_BITMAPS : 0) |
           (shape->sites[PGO_MEMOP_SIZES] ? PGO_HAS_MEMOP_SIZES : 0) |
           (shape->sites[PGO_VTABLES] ? PGO_HAS_VTABLES : 0);
}

/* How a name sets the path of a static function apart, if it has one. */
uint8_t pgo_name_features(pgo_str name);

/* One input. Each of the sets has a bit for every version of that format that it holds. */
typedef struct pgo_traits {
    uint32_t raw_versions, indexed_versions, memprof_versions;
    uint8_t features; /* of its records */
    bool has_memprof, has_build_ids, is_correlated;

    /* Over those of its modules that have records: a profile with none has no kind. */
    bool has_records;
    uint64_t flags_set, flags_clear;
    uint64_t flags; /* over all modules */
} pgo_traits;

/* Notes a module with those flags. */
void pgo_traits_add_module(pgo_traits *traits, uint64_t flags, bool has_records);

void pgo_traits_merge(pgo_traits *traits, const pgo_traits *other);

#endif
