/* The instrumented model: (function name, structural hash) -> counters, bitmap bytes, value sites.
 * Raw, indexed and text files are only encodings of it. */
#ifndef PGO_INSTR_MODEL_H
#define PGO_INSTR_MODEL_H

#include "base/alloc.h"
#include "base/cpu.h"
#include "profile/names.h"

/* The flags in the upper half of a file's version word. */
#define PGO_FLAG_LOOP_ENTRIES (UINT64_C(1) << 55)
#define PGO_FLAG_IR (UINT64_C(1) << 56)
#define PGO_FLAG_CS (UINT64_C(1) << 57)
#define PGO_FLAG_ENTRY_FIRST (UINT64_C(1) << 58)
#define PGO_FLAG_DEBUG_CORRELATED (UINT64_C(1) << 59)
#define PGO_FLAG_BYTE_COVERAGE (UINT64_C(1) << 60)
#define PGO_FLAG_ENTRY_ONLY (UINT64_C(1) << 61)
#define PGO_FLAG_MEMPROF (UINT64_C(1) << 62)
#define PGO_FLAG_TEMPORAL (UINT64_C(1) << 63)
#define PGO_KNOWN_FLAGS (UINT64_MAX << 55)

/* The two values above the largest count, in a first counter, stand for "no counts, but warm" and
 * "no counts, but hot". */
#define PGO_MAX_COUNT (UINT64_MAX - 2)
#define PGO_PSEUDO_WARM (UINT64_MAX - 1)
#define PGO_PSEUDO_HOT UINT64_MAX

enum { PGO_MAX_SITE_VALUES = 255 };

typedef enum pgo_value_kind {
    PGO_CALL_TARGETS, /* values are MD5s of names; 0 is a target outside the profile */
    PGO_MEMOP_SIZES,
    PGO_VTABLES, /* MD5s, like call targets */
    PGO_VALUE_KINDS
} pgo_value_kind;

typedef struct pgo_value {
    uint64_t value, count;
} pgo_value;

typedef struct pgo_site {
    pgo_value *values;
    uint32_t count, capacity : 31;
    uint32_t is_by_value : 1; /* known to be sorted so */
} pgo_site;

typedef struct pgo_shape {
    uint32_t counters; /* at least 1 */
    uint32_t bitmap_bytes;
    uint32_t sites[PGO_VALUE_KINDS];
} pgo_shape;

typedef struct pgo_record {
    uint64_t hash;
    pgo_shape shape;
    uint64_t *counters;
    uint8_t *bitmap;
    pgo_site *sites;         /* of all kinds, in the order of the kinds */
    struct pgo_record *next; /* of the same name */
} pgo_record;

/* The functions of one run, in the order of their first calls. */
typedef struct pgo_temporal_trace {
    uint64_t weight;
    size_t count;
    uint64_t *md5s;
} pgo_temporal_trace;

typedef PGO_VEC(pgo_str) pgo_strs;

/* What a profile holds besides its records. The items live in an arena of the owner's. */
typedef struct pgo_extras {
    pgo_strs build_ids;
    pgo_strs vtable_names;
    PGO_VEC(pgo_temporal_trace) traces;
    uint64_t traces_seen; /* the size of the stream that `traces` is a sample of */
} pgo_extras;

typedef struct pgo_function {
    const pgo_name *name;
    pgo_record *records; /* by rising hash */
} pgo_function;

/* A whole profile in memory. It owns all that it points to. */
typedef struct pgo_instr_profile {
    uint64_t flags;
    unsigned version;                /* the indexed version that suits it */
    PGO_VEC(pgo_function) functions; /* sorted by name, unless its maker was told not to */
    pgo_extras extras;               /* build ids and vtable names are sorted and distinct */
    struct pgo_memprof *memprof;     /* or NULL */

    /* A name's `data` is its first record. Names with none are not part of the profile. */
    pgo_names *names;
    pgo_names *vtable_names;
    pgo_arena arena;
} pgo_instr_profile;

/* Starts to fetch a name or a record of the usual size. `item` may be NULL. */
static inline void pgo_prefetch_item(const void *item)
{
    for (size_t offset = 0; item && offset < 3 * (size_t)64; offset += 64)
        pgo_prefetch((const char *)item + offset);
}

static inline void pgo_prefetch_function(const pgo_function *function)
{
    pgo_prefetch_item(function->name);
    pgo_prefetch_item(function->records);
}

static inline bool pgo_is_cs_hash(uint64_t hash)
{
    return hash >> 60 & 1;
}

static inline bool pgo_record_is_pseudo(const pgo_record *record)
{
    return record->counters[0] > PGO_MAX_COUNT;
}

/* The number of sites of the kinds before `kind`; of all kinds for PGO_VALUE_KINDS. */
static inline size_t pgo_sites_before(const pgo_shape *shape, unsigned kind)
{
    size_t count = 0;
    for (unsigned k = 0; k < kind; k++)
        count += shape->sites[k];
    return count;
}

static inline size_t pgo_site_count(const pgo_shape *shape)
{
    return pgo_sites_before(shape, PGO_VALUE_KINDS);
}

static inline pgo_site *pgo_record_site(const pgo_record *record, unsigned kind, size_t index)
{
    return &record->sites[pgo_sites_before(&record->shape, kind) + index];
}

/* The number of kinds that have sites. */
static inline unsigned pgo_kind_count(const pgo_shape *shape)
{
    return (shape->sites[0] != 0) + (shape->sites[1] != 0) + (shape->sites[2] != 0);
}

/* Looks up the name of a call target, vtable or traced function; empty if it is unknown. */
typedef struct pgo_namer {
    pgo_str (*find)(void *context, uint64_t md5);
    void *context;
} pgo_namer;

pgo_namer pgo_instr_namer(const pgo_instr_profile *profile);

/* "front-end", "ir", "cs-ir", "ir-byte-coverage" and so on; static. */
const char *pgo_instr_kind_name(uint64_t flags);

/* Empties the lists and keeps their memory. */
void pgo_extras_clear(pgo_extras *extras);
void pgo_extras_free(pgo_extras *extras);
void pgo_instr_profile_free(pgo_instr_profile *profile);

#endif
