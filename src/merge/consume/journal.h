/* The journal of a consuming merge: which files it claims, and what its old and new outputs are. It
 * lies beside the output while inputs are claimed. docs/formats.md specifies it. */
#ifndef PGO_MERGE_CONSUME_JOURNAL_H
#define PGO_MERGE_CONSUME_JOURNAL_H

#include "base/arena.h"
#include "base/source.h"
#include "merge/consume/file_digest.h"

typedef struct pgo_claim {
    const char *path; /* when the journal was written: absolute, with no links */
    pgo_digest digest;
    const char *moved_to; /* its path now, if the tree has moved since; else NULL */
    const char *put_back; /* the path that it went back to, once it has */
} pgo_claim;

/* Zero it, then set the first two fields. */
typedef struct pgo_journal {
    const char *output; /* absolute, with no links */
    unsigned threads;   /* for digesting files; 0: one for each core */
    unsigned version;   /* of one that was read */
    pgo_digest new_digest;
    pgo_digest old_digest; /* from version 2 on */
    PGO_VEC(pgo_claim) claims;
    pgo_arena arena;
} pgo_journal;

/* Where the journal is; owned. */
char *pgo_journal_path(const pgo_journal *journal, pgo_failure *err);

/* The hidden name that a file has while it is claimed, in the directory of `neighbor`; owned. */
char *pgo_claimed_path(const pgo_journal *journal, size_t claim, const char *neighbor,
                       pgo_failure *err);

/* The `n`th name, from 1, for a file that cannot go back because a new file has its name; owned. */
char *pgo_recovered_path(const char *path, unsigned n, pgo_failure *err);

/* Makes the journal durable. */
bool pgo_journal_write(const pgo_journal *journal, pgo_failure *err);

/* Returns false with `err` still clear if there is none. */
bool pgo_journal_read(pgo_journal *journal, pgo_failure *err);

/* Makes the renaming or deletion of the claimed files durable. */
bool pgo_journal_sync_claims(const pgo_journal *journal, pgo_failure *err);

typedef enum pgo_verdict {
    PGO_PUT_BACK,
    PGO_DELETE,
    PGO_DELETE_UNCHANGED, /* and put back any that lacks its digest */
} pgo_verdict;

/* Does that to each file that is claimed, and then removes the journal. */
bool pgo_journal_settle(pgo_journal *journal, pgo_verdict verdict, pgo_failure *err);

void pgo_journal_free(pgo_journal *journal);

#endif
