/* An indexed profile as the source of counts.
 *
 * Usually only the records that a program has are decoded. Or else all are read ahead, which needs
 * no program and so can run while those are read, at 32 bytes for each and the counters that ran.
 */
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
    bool is_read_ahead;
    struct pgo_cov_indexed_batch *batches; /* what was read ahead, in order */
} pgo_cov_indexed;

/* `path` is borrowed. All messages name it. */
bool pgo_cov_indexed_open(pgo_cov_indexed *profile, const char *path, pgo_failure *err);
/* A failure is kept for pgo_cov_indexed_offer, which must get the same `counts`. */
void pgo_cov_indexed_read_ahead(pgo_cov_indexed *profile, pgo_cov_counts *counts);
bool pgo_cov_indexed_offer(pgo_cov_indexed *profile, pgo_cov_counts *counts, pgo_failure *err);
void pgo_cov_indexed_close(pgo_cov_indexed *profile);

#endif
