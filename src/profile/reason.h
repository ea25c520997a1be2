/* Why an input was not merged whole, as data: it becomes text only when it is printed.
 *
 * An input that is left out harmlessly has one of a few fixed reasons, on which code may branch.
 * One that is invalid keeps the parts of its failure. */
#ifndef PGO_PROFILE_REASON_H
#define PGO_PROFILE_REASON_H

#include "base/str.h"

typedef enum pgo_ignored_as {
    PGO_NOT_IGNORED,
    PGO_IGNORED_NO_PROFILE, /* and only found by scanning */
    PGO_IGNORED_RECORDING,
    PGO_IGNORED_EMPTY,
    PGO_IGNORED_ONLY_COMMENTS,
    PGO_IGNORED_DAMAGED, /* says the runtime */
    PGO_IGNORED_CLAIMED,

    /* Those of a consuming merge. The last three come with a failure that has the details. */
    PGO_IGNORED_LINK,
    PGO_IGNORED_GONE,
    PGO_IGNORED_CHANGED,
    PGO_IGNORED_IN_USE,
    PGO_IGNORED_MAYBE_OUTPUT,
    PGO_IGNORED_PUT_BACK,
    PGO_IGNORED_OTHER_BUILD,
    PGO_IGNORED_TWO_BUILDS,
    PGO_IGNORED_TOO_MANY_VALUES,
    PGO_IGNORED_KINDS
} pgo_ignored_as;

/* A few words, such as "empty". They are the heading of the next function's failure. */
const char *pgo_ignored_heading(pgo_ignored_as why);
void pgo_failure_set_ignored(pgo_failure *err, pgo_ignored_as why);

/* A failure in no more memory than its text needs, since a merge may keep thousands. */
typedef struct pgo_stored_failure {
    pgo_status status;
    const char *heading; /* static, or NULL */
    size_t size;
    char parts[]; /* the others, each ended by a zero */
} pgo_stored_failure;

/* Each result is to be freed, and is NULL for want of memory. */
pgo_stored_failure *pgo_store_failure(const pgo_failure *failure, pgo_failure *err);
pgo_stored_failure *pgo_store_failure_parts(pgo_status status, const char *heading, pgo_str parts,
                                            pgo_failure *err);

/* Sets `err` to it, unless that is set already. */
void pgo_restore_failure(pgo_failure *err, const pgo_stored_failure *stored);

#endif
