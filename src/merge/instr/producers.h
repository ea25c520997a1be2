/* Which releases of LLVM may have produced the inputs of a merge.
 *
 * A version number in an input stands for the run of releases that write it. If one release could
 * have made all inputs, they are taken to be its own; otherwise they are a mix. */
#ifndef PGO_MERGE_INSTR_PRODUCERS_H
#define PGO_MERGE_INSTR_PRODUCERS_H

#include "merge/instr/state.h"

enum { PGO_FIRST_SEMICOLON_RELEASE = 18 };

/* An input, with the first and the last release that may have made it. */
typedef struct pgo_producer {
    const char *path; /* NULL if there is no such input */
    const pgo_release *first, *last;
    enum { PGO_FROM_TEXT, PGO_FROM_RAW, PGO_FROM_INDEXED } source;
    const pgo_traits *traits;
} pgo_producer;

/* The inputs that bear on the choice of a version. Of several alike, each is the first. */
typedef struct pgo_producers {
    pgo_traits all;
    bool has_versions;                       /* not all are text */
    pgo_producer earliest_end, latest_start; /* if these overlap, all do */
    pgo_producer earliest_start;             /* of those that are not text */
    pgo_producer oldest_indexed;
    pgo_producer newest_memprof;
    pgo_producer raw_build_ids, indexed_build_ids; /* from releases that keep them */
    pgo_producer old_memops, new_memops;
    pgo_producer old_bitmaps, new_bitmaps;
    pgo_producer colon_names, semicolon_names;

    /* Inputs with front-end digests. */
    pgo_producer wide;               /* the one that ends earliest */
    pgo_producer narrow_by_accident; /* narrow ones only, but its raw version is before LLVM 22 */
    pgo_producer narrow_stored;      /* the same, but its indexed version is */
    pgo_producer narrow_by_version;  /* narrow ones only, and its version is of 22 or later */
    pgo_producer narrow_open;        /* narrow ones only, and its version does not tell */
} pgo_producers;

pgo_producers pgo_find_producers(const pgo_instr_merge *merge);

static inline bool pgo_producers_are_mixed(const pgo_producers *p)
{
    return p->earliest_end.path && p->earliest_end.last < p->latest_start.first;
}

/* The generations of front-end hashes (see pgo_release) under which Clang finds every record. If
 * `oldest` is above `newest`, there is none. */
typedef struct pgo_generations {
    unsigned oldest, newest;
    const char *sets_oldest, *sets_newest; /* the inputs that need these bounds; or NULL */

    /* An input that suits only one of several generations, and nothing tells which; or NULL. */
    const char *undecided;
    bool has_rust; /* then the profile is for coverage, and any generation will do */
} pgo_generations;

/* For any other kind of profile, all generations. */
bool pgo_find_generations(const pgo_instr_merge *merge, const pgo_producers *producers,
                          pgo_generations *generations, pgo_failure *err);

#endif
