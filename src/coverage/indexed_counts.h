/* An indexed profile as the source of counts. Only the records that a program has are decoded. */
#ifndef PGO_COVERAGE_INDEXED_COUNTS_H
#define PGO_COVERAGE_INDEXED_COUNTS_H

#include "coverage/counts.h"
#include "instr/reader.h"

/* All zero is closed. It must not move while it is open. */
typedef struct pgo_cov_indexed {
    const char *path;
    pgo_source source;
    pgo_instr_reader reader; /* its extras have the build ids */
    pgo_failure failure;
} pgo_cov_indexed;

/* `path` is borrowed. All messages name it. */
bool pgo_cov_indexed_open(pgo_cov_indexed *profile, const char *path, pgo_failure *err);
bool pgo_cov_indexed_offer(pgo_cov_indexed *profile, pgo_cov_counts *counts, pgo_failure *err);
void pgo_cov_indexed_close(pgo_cov_indexed *profile);

#endif
