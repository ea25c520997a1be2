/* The data-access part of a MemProf profile: how often global variables and string literals were
 * seen to be accessed, and which are known to have had no access. All zero is empty. */
#ifndef PGO_MEMPROF_DATA_ACCESS_H
#define PGO_MEMPROF_DATA_ACCESS_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/index.h"
#include "base/map.h"

typedef struct pgo_data_location {
    pgo_str file;
    uint32_t line;
} pgo_data_location;

typedef struct pgo_data_record {
    pgo_str symbol; /* empty for a string literal */
    uint64_t hash;  /* of a string literal's text; else 0 */
    uint64_t count;
    PGO_VEC(pgo_data_location) locations;
} pgo_data_record;

typedef struct pgo_data_access {
    PGO_VEC(pgo_data_record) records;
    PGO_VEC(pgo_str) cold_symbols;
    PGO_VEC(uint64_t) cold_hashes;
    pgo_index record_index;
    pgo_arena arena; /* holds all text */
} pgo_data_access;

static inline bool pgo_data_access_is_empty(const pgo_data_access *data)
{
    return !data->records.count && !data->cold_symbols.count && !data->cold_hashes.count;
}

/* Adds `from` to any record of the same symbol or literal. Its text must be in the arena. */
bool pgo_data_access_add(pgo_data_access *data, const pgo_data_record *from, pgo_failure *err);

/* Takes over the arena of `from`. */
bool pgo_data_access_merge(pgo_data_access *into, pgo_data_access *from, pgo_failure *err);

/* Sorts the cold symbols and hashes, and lists each once. */
void pgo_data_access_sort_cold(pgo_data_access *data);

/* The same for everything. */
void pgo_data_access_sort(pgo_data_access *data);
void pgo_data_access_free(pgo_data_access *data);

/* As a part of the section of version 4. */
bool pgo_data_access_read(pgo_data_access *data, pgo_cursor *in);
void pgo_data_access_write(const pgo_data_access *data, pgo_buffer *out);

#endif
