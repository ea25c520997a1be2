/* The encoding of one function's mapping, which all versions share. Every number is a ULEB128.
 *
 *     fragments   their count; for each, the index of its file in the translation unit
 *     expressions their count; for each, two counts
 *     regions     for each fragment, their count; for each, a head, the fields of its kind, and
 *                 lines since the previous start, start column, lines to the end, end column
 *
 * A count has a tag in its low two bits: zero, a counter, a difference or a sum. The rest numbers
 * the counter or the expression. A head is the count of a code region, or else has the tag of zero
 * and tells the kind. The top bit of the end column marks a gap. */
#ifndef PGO_COVERAGE_MAPPING_DECODE_H
#define PGO_COVERAGE_MAPPING_DECODE_H

#include "base/alloc.h"
#include "coverage/mapping/mapping.h"

/* Indexes of pgo_cov_programs.paths. */
typedef struct pgo_cov_path_list {
    const uint32_t *items;
    size_t count;
} pgo_cov_path_list;

/* A mapping that no longer depends on its translation unit, so that equal ones are equal bytes. */
typedef struct pgo_cov_encoded {
    pgo_cov_path_list paths; /* of its fragments */
    pgo_str rest;            /* from the expressions on */
} pgo_cov_encoded;

typedef PGO_VEC(uint32_t) pgo_cov_indexes;

/* Looks the files of a stored mapping up in those of its `unit`. The result borrows from `bytes`
 * and `scratch`. */
bool pgo_cov_resolve_paths(pgo_str bytes, pgo_cov_path_list unit, pgo_cov_indexes *scratch,
                           pgo_cov_encoded *encoded, pgo_failure *err);

/* One thread's scratch space. */
typedef struct pgo_cov_decoder pgo_cov_decoder;

pgo_cov_decoder *pgo_cov_decoder_new(pgo_failure *err);
void pgo_cov_decoder_free(pgo_cov_decoder *decoder);

/* The parts of the mapping go to `arena`. Whatever it refers to exists, and has no cycle. */
bool pgo_cov_decode(pgo_cov_decoder *decoder, const pgo_cov_encoded *encoded,
                    pgo_cov_mapping *mapping, pgo_arena *arena, pgo_failure *err);

/* Whether it is what Clang writes, under the hash 0, for an inline function that a unit sees and
 * does not use: one region, which counts zero. */
bool pgo_cov_is_placeholder(const pgo_cov_encoded *encoded);

#endif
