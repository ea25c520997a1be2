/* The counters and bitmaps that a profile has for the functions of some programs.
 *
 * A source of counts fills it by offering its records. Of a function that never ran, only the size
 * is kept. */
#ifndef PGO_COVERAGE_COUNTS_H
#define PGO_COVERAGE_COUNTS_H

#include "coverage/programs.h"
#include "instr/model.h"

typedef enum pgo_cov_match {
    PGO_COV_ABSENT,     /* no record has its name */
    PGO_COV_MISMATCHED, /* those that do have another structural hash */
    PGO_COV_MATCHED,
} pgo_cov_match;

typedef struct pgo_cov_record {
    const uint64_t *counters; /* followed by the bitmap; NULL if all of both is zero */
    uint32_t counter_count;
    uint32_t bitmap_size : 30, match : 2;
} pgo_cov_record;

static inline pgo_str pgo_cov_bitmap_of(const pgo_cov_record *record)
{
    if (!record->counters)
        return (pgo_str){0};
    return (pgo_str){(const char *)(record->counters + record->counter_count), record->bitmap_size};
}

typedef struct pgo_cov_counts {
    const pgo_cov_programs *programs;
    pgo_cov_record *records; /* one for each of programs->functions */

    /* Of the profile. */
    uint64_t flags;
    unsigned indexed_version; /* 0 if it is not an indexed one */

    pgo_arena arena;
} pgo_cov_counts;

/* `counts` starts at zero. All of the programs' objects must have been added. Every function starts
 * as absent. */
bool pgo_cov_counts_start(pgo_cov_counts *counts, const pgo_cov_programs *programs,
                          pgo_failure *err);

/* Copies a record into `counts`, which need not have been started. */
bool pgo_cov_counts_keep(pgo_cov_counts *counts, const pgo_record *record, pgo_cov_record *kept,
                         pgo_failure *err);

/* Takes a kept record of the name `symbol`. Of several with one hash, the first counts. */
void pgo_cov_counts_offer(pgo_cov_counts *counts, const pgo_cov_symbol *symbol, uint64_t hash,
                          const pgo_cov_record *kept);

void pgo_cov_counts_free(pgo_cov_counts *counts);

#endif
