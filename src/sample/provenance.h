/* Where a sample profile came from: the sources of its recordings, and the builds that ran.
 *
 * Counts are scaled and inferred, so they cannot tell how much evidence lies behind them, nor which
 * binary they fit. These entries can. A merge sums those with one key, whatever its weights, so the
 * list grows only with the number of builds. docs/formats.md has the encoding. */
#ifndef PGO_SAMPLE_PROVENANCE_H
#define PGO_SAMPLE_PROVENANCE_H

#include "base/cursor.h"
#include "binary/fingerprint.h"

/* The source that stands for the inputs of a merge that did not say where they came from. */
#define PGO_UNKNOWN_SOURCE "unknown"

typedef struct pgo_provenance_entry {
    /* The key. */
    bool is_binary;              /* else it is a source, such as "timer" */
    const char *name;            /* of a binary, without its directory */
    pgo_fingerprint fingerprint; /* of a binary */

    uint64_t samples;                 /* that a source took, or that were used in a binary */
    uint64_t recordings, nanoseconds; /* of a source */
} pgo_provenance_entry;

/* Sorted by key; it owns the names. All zero says nothing. */
typedef PGO_VEC(pgo_provenance_entry) pgo_provenance;

/* Copies the name. */
bool pgo_provenance_add(pgo_provenance *provenance, pgo_provenance_entry entry, pgo_failure *err);

/* Adds all of `term`, or the unknown source if that says nothing. */
bool pgo_provenance_merge(pgo_provenance *sum, const pgo_provenance *term, pgo_failure *err);
void pgo_provenance_free(pgo_provenance *provenance);

/* Whether it says anything, and whether it speaks for all of the profile. */
bool pgo_provenance_is_known(const pgo_provenance *provenance);
bool pgo_provenance_is_complete(const pgo_provenance *provenance);

/* The samples that were used, in all binaries. */
uint64_t pgo_provenance_samples(const pgo_provenance *provenance);
bool pgo_provenance_has_source(const pgo_provenance *provenance, const char *name);

/* Fails if `binary` is provably none of the builds that ran. */
bool pgo_provenance_check_binary(const pgo_provenance *provenance, const pgo_binary *binary,
                                 pgo_failure *err);

void pgo_provenance_encode(const pgo_provenance *provenance, pgo_buffer *out);

/* A later version says nothing, and takes the rest of `in`. */
bool pgo_provenance_decode(pgo_provenance *provenance, pgo_cursor *in);

#endif
