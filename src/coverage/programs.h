/* What a set of programs says about its source text, before any counts.
 *
 * Programs of one code base share most of their functions, and the instantiations of a template
 * share their mapping. So each path, name and mapping is kept once, and the rest refers to them by
 * index:
 *
 *     object -> functions -> symbol   (a name, known by its MD5)
 *                         -> mapping  -> paths
 *
 * Nothing is borrowed from a program's file. Reading has three steps: add each object; then decode
 * the mappings, and read the names if they are needed. The last two may run at the same time, as
 * may reading counts. */
#ifndef PGO_COVERAGE_PROGRAMS_H
#define PGO_COVERAGE_PROGRAMS_H

#include "base/cpu.h"
#include "base/map.h"
#include "coverage/mapping/decode.h"
#include "coverage/mapping/names.h"
#include "coverage/mapping/sections.h"

#define PGO_COV_NONE UINT32_MAX

typedef struct pgo_cov_symbol {
    uint64_t md5;
    pgo_str name;            /* as in profiles; empty until the names are read */
    uint32_t first_function; /* of this name */
    uint32_t last_object;    /* that has it, */
    uint32_t position;       /* and where */
    _Atomic bool is_named;
} pgo_cov_symbol;

/* Records that agree in name, structural hash and mapping are one function. */
typedef struct pgo_cov_function {
    uint64_t hash;
    uint32_t symbol, mapping;
    uint32_t next;       /* of the same name, or PGO_COV_NONE */
    bool is_placeholder; /* for an inline function that its unit saw and did not use */
} pgo_cov_function;

/* An executable, a library, an object file or a member of an archive. */
typedef struct pgo_cov_object {
    const char *path;
    pgo_str build_id;  /* or empty */
    unsigned release;  /* of LLVM, if the file names its compiler; else 0 */
    bool is_test_file; /* as LLVM's tests have: .covmapping, or unlinked and from no release */
    unsigned version;  /* of its newest mapping */
    bool has_names_in_records; /* as version 1 has */

    /* One for each name, in the order of the records: the first, or if that is a placeholder, the
     * first that is not. */
    uint32_t *functions;
    size_t function_count;
} pgo_cov_object;

/* A distinct mapping, and an object that has it, for messages. */
typedef struct pgo_cov_stored_mapping {
    pgo_cov_encoded encoded;
    uint32_t object;
} pgo_cov_stored_mapping;

/* All zero is empty. */
typedef struct pgo_cov_programs {
    pgo_str directory; /* if set, it replaces the directory of every compilation; borrowed */
    bool inflates_names_ahead; /* on another thread, while an object's records are read */

    PGO_VEC(pgo_cov_object) objects;
    PGO_VEC(pgo_cov_function) functions; /* in the arena, */
    PGO_VEC(pgo_cov_symbol) symbols;     /* like these */
    PGO_VEC(pgo_str) paths;              /* each is followed by a NUL */
    PGO_VEC(pgo_cov_stored_mapping) stored_mappings;
    pgo_cov_mapping *mappings; /* the same, once they are decoded */

    pgo_index symbol_index, path_index, mapping_index;
    PGO_VEC(pgo_cov_path_list) units;
    pgo_map unit_of_md5; /* of its files as they are stored; the index plus 1 */
    pgo_cov_name_chunks name_chunks;
    pgo_arena arena;
} pgo_cov_programs;

/* Adds the object with those sections. The caller gives the fields of `object` before `version`,
 * which are copied. Messages do not name the file. */
bool pgo_cov_add_object(pgo_cov_programs *programs, pgo_cov_object object,
                        const pgo_cov_sections *sections, pgo_failure *err);

bool pgo_cov_decode_mappings(pgo_cov_programs *programs, unsigned threads, pgo_failure *err);
bool pgo_cov_read_names(pgo_cov_programs *programs, unsigned threads, pgo_failure *err);
void pgo_cov_programs_free(pgo_cov_programs *programs);

/* Starts to fetch what pgo_cov_find_symbol will read first. */
static inline void pgo_cov_prefetch_symbol(const pgo_cov_programs *programs, uint64_t md5)
{
    if (programs->symbol_index.capacity)
        pgo_prefetch(
            &programs->symbol_index.slots[pgo_index_probe(&programs->symbol_index, md5).at]);
}

/* Fetches all that pgo_cov_find_symbol will read for each of `md5s`, so that the misses overlap. */
void pgo_cov_prefetch_symbols(const pgo_cov_programs *programs, const uint64_t *md5s, size_t count);

/* NULL if no program has a function whose name has that MD5. */
static inline pgo_cov_symbol *pgo_cov_find_symbol(const pgo_cov_programs *programs, uint64_t md5)
{
    pgo_probe probe = pgo_index_probe(&programs->symbol_index, md5);
    for (uint32_t id; pgo_index_next(&programs->symbol_index, &probe, &id);)
        if (programs->symbols.items[id].md5 == md5)
            return &programs->symbols.items[id];
    return NULL;
}

#endif
