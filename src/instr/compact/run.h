/* One run, decoded and checked against its layout.
 *
 * A run is sparse: it lists only the counters, bitmap bytes and value sites that its process
 * touched, each by its distance from the one before. Once it is decoded, every index lies within
 * the layout, so its users need no checks of their own. */
#ifndef PGO_INSTR_COMPACT_RUN_H
#define PGO_INSTR_COMPACT_RUN_H

#include "instr/compact/layout.h"

/* A counter or bitmap byte that the run changed. A one-byte counter's `content` is its complement,
 * so that in every case 0 means untouched. */
typedef struct pgo_cell {
    uint64_t content, index;
} pgo_cell;

typedef PGO_VEC(pgo_cell) pgo_cells;

typedef struct pgo_listed_site {
    uint64_t number;
    size_t first_value;
    uint32_t count;
    uint32_t owner; /* in the layout's `owners` */
} pgo_listed_site;

/* All zero is ready for use, and the memory is reused from run to run. Lists are in rising order.
 */
typedef struct pgo_compact_run {
    pgo_cells counters, bitmap;
    PGO_VEC(pgo_listed_site) sites;
    PGO_VEC(pgo_value) values;
    PGO_VEC(pgo_site) owner_sites;
} pgo_compact_run;

/* A value that is a target's number is replaced by `targets[number]`. */
bool pgo_compact_run_decode(pgo_compact_run *run, pgo_cursor *payload,
                            const pgo_compact_layout *layout, const uint64_t *targets);
void pgo_compact_run_free(pgo_compact_run *run);

/* All the sites of one owner, valid until the next call; NULL on failure. `*next` is the first of
 * the run's sites not yet passed, and owners must be asked for in order. */
pgo_site *pgo_compact_run_sites(pgo_compact_run *run, const pgo_compact_layout *layout,
                                uint32_t owner, size_t *next, pgo_failure *err);

/* Each fills in a whole section, as a raw profile has it. */
void pgo_compact_run_counters(const pgo_compact_run *run, const pgo_raw_header *header,
                              uint8_t *section);
void pgo_compact_run_bitmap(const pgo_compact_run *run, const pgo_raw_header *header,
                            uint8_t *section);

#endif
