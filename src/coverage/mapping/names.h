/* The names of functions, which a mapping's record gives only by their MD5.
 *
 * A section of names is a run of chunks, one for each translation unit (see instr/name_section.h).
 * Inflating and hashing them is the largest cost of reading a program, and totals need no names. So
 * the chunks are only collected, each once however many programs have it, and read on demand. */
#ifndef PGO_COVERAGE_MAPPING_NAMES_H
#define PGO_COVERAGE_MAPPING_NAMES_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/index.h"

/* All zero is empty. */
typedef struct pgo_cov_name_chunks {
    PGO_VEC(struct pgo_cov_name_chunk) list;
    pgo_index index;
    pgo_arena arena;
    _Atomic bool has_slash; /* in any name that was offered */
    size_t ahead_count;     /* the chunks that were inflated ahead, */
    uint64_t ahead_size;    /* and their text */
} pgo_cov_name_chunks;

/* `file`, which is borrowed, is named if a chunk turns out to be damaged. */
bool pgo_cov_collect_names(pgo_cov_name_chunks *chunks, pgo_str section, const char *file,
                           pgo_failure *err);

/* Whether pgo_cov_inflate_names_ahead has enough to do for a thread. */
bool pgo_cov_has_names_to_inflate(const pgo_cov_name_chunks *chunks);

/* Gives pgo_cov_offer_names a head start of a few MiB, for a core that would be idle. A failure is
 * left for that to find. */
void pgo_cov_inflate_names_ahead(pgo_cov_name_chunks *chunks);

/* Sets where the name with each MD5 is to be stored; NULL if it is not wanted, or no longer.
 * Several threads ask at once. */
typedef void pgo_cov_claim_names(void *context, const uint64_t *md5s, size_t count,
                                 pgo_str **places);

/* Offers every name. Those that are claimed last as long as `chunks`. Call it once. */
bool pgo_cov_offer_names(pgo_cov_name_chunks *chunks, unsigned threads, pgo_cov_claim_names *claim,
                         void *context, pgo_failure *err);

void pgo_cov_name_chunks_free(pgo_cov_name_chunks *chunks);

#endif
