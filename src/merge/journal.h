/* The journal of a consuming merge: which files it has claimed, and what its new output is.
 *
 * It lies beside the output while inputs are claimed. Whoever finds it compares the output with it:
 * if they match, the claimed files are counted there and are deleted; if not, they are put back.
 *
 *     "pgokit journal 1\n", 16-byte digest of the output; for each file: 16-byte digest, path, NUL
 */
#ifndef PGO_MERGE_JOURNAL_H
#define PGO_MERGE_JOURNAL_H

#include "base/arena.h"
#include "base/source.h"
#include "instr/kernels/kernels.h"

typedef struct pgo_claim {
    const char *path; /* absolute, with no links */
    pgo_digest digest;
} pgo_claim;

/* Zero it, then set `output`. */
typedef struct pgo_journal {
    const char *output; /* absolute, with no links */
    pgo_digest output_digest;
    PGO_VEC(pgo_claim) claims;
    PGO_VEC(const char *) strays; /* claimed files whose names were taken, under their new names */
    pgo_arena arena;
} pgo_journal;

/* Of the whole content. Messages carry the path. */
bool pgo_digest_file(const char *path, pgo_digest *digest, pgo_error *err);

/* The hidden name beside it that a file has while it is claimed; owned. */
char *pgo_claimed_path(const pgo_journal *journal, size_t claim, pgo_error *err);

/* Makes the journal durable. */
bool pgo_journal_write(const pgo_journal *journal, pgo_error *err);

/* Makes the renaming or deletion of the claimed files durable. */
bool pgo_journal_sync_claims(const pgo_journal *journal, pgo_error *err);

/* Deletes the claimed files, or puts them back, and then removes the journal. */
bool pgo_journal_settle(pgo_journal *journal, bool committed, pgo_error *err);

/* Settles the journal that a killed merge left, if there is one. */
bool pgo_journal_recover(pgo_journal *journal, pgo_error *err);
void pgo_journal_free(pgo_journal *journal);

#endif
