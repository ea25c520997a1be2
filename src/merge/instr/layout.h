/* A module's layout: which tally each of its raw counters belongs to.
 *
 * Thousands of raw files come from a few executables, so a layout is decoded once and then found
 * again by a digest of the names and records. A build id would not do: it can be absent or forced.
 */
#ifndef PGO_MERGE_INSTR_LAYOUT_H
#define PGO_MERGE_INSTR_LAYOUT_H

#include "base/kernels/kernels.h"
#include "instr/correlate/correlate.h"
#include "instr/raw/gaps.h"
#include "merge/instr/tally.h"
#include "merge/instr/traits.h"

#include <pthread.h>

/* The counters of one record, as indexes into the section. */
typedef struct pgo_span {
    uint32_t start, end, record;
} pgo_span;

enum { PGO_SPAN_GROUP = 16 };

typedef struct pgo_bitmap_span {
    uint32_t start, record;
} pgo_bitmap_span;

typedef struct pgo_layout {
    PGO_VEC(pgo_tally *) tallies; /* of each record: the module's own, then its executable's */
    PGO_VEC(uint8_t) roles;       /* likewise; empty if all are owners */
    PGO_VEC(pgo_span) spans;      /* of the owners, by rising start; they may overlap */
    PGO_VEC(uint32_t) reaches;    /* the furthest end in each group of spans */
    PGO_VEC(pgo_bitmap_span) bitmaps;
    PGO_VEC(uint32_t) records_with_sites;
    pgo_raw_gaps gaps; /* empty if counts in them are passed over */

    /* For a module with correlated functions. */
    pgo_correlated_program *program;    /* or NULL */
    PGO_VEC(uint64_t) linked_addresses; /* of the functions taken from it */
    unsigned skew;                      /* for pgo_raw_align_counters */

    uint8_t features;
    uint64_t room_left; /* of counters and bitmap bytes that further records may still claim */

    /* From this input on, none of its tallies needs meeting. */
    _Atomic uint32_t met_from;

    /* Guarded by the cache's lock. */
    pgo_digest key;
    bool is_ready;
    unsigned users;
    uint64_t last_use;
} pgo_layout;

static inline pgo_raw_role pgo_layout_role(const pgo_layout *layout, size_t record)
{
    return layout->roles.count ? (pgo_raw_role)layout->roles.items[record] : PGO_RAW_OWNER;
}

/* Holds the layouts used last, in about four times the memory of the largest. */
typedef struct pgo_layout_cache {
    pthread_mutex_t lock;
    pthread_cond_t layout_done;
    PGO_VEC(pgo_layout *) layouts;
    uint64_t clock;
} pgo_layout_cache;

void pgo_layout_cache_init(pgo_layout_cache *cache);
void pgo_layout_cache_free(pgo_layout_cache *cache);

/* The layout of a module with that header, whose records and names have those digests; waits if
 * another thread is building it. If it is not `is_ready`, the caller builds it with
 * pgo_layout_add and pgo_layout_publish. Either way, release it after use. */
pgo_layout *pgo_layout_acquire(pgo_layout_cache *cache, const pgo_kernels *kernels,
                               const pgo_raw_header *header, pgo_digest records, pgo_digest names,
                               pgo_failure *err);
bool pgo_layout_add(pgo_layout *layout, pgo_tally_maker *maker, const pgo_raw_record *record,
                    pgo_failure *err);
bool pgo_layout_publish(pgo_layout_cache *cache, pgo_layout *layout, pgo_failure *err);

/* A layout that was not published is discarded. */
void pgo_layout_release(pgo_layout_cache *cache, pgo_layout *layout);

#endif
