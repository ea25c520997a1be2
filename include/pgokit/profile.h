/* Reading a profile of any kind, format and version. pgokit.h has the rules for every call.
 *
 *     pgo_error err = {0};
 *     pgo_profile *profile = pgo_profile_open("app.profdata", &err);
 *     pgo_iterator *walk = pgo_profile_find(profile, "main", &err);
 *     for (const pgo_profile_function *f; (f = pgo_iterator_next(walk, &err));)
 *         printf("%s: %" PRIu64 "\n", f->name, f->total);
 *     pgo_iterator_close(walk);
 *     pgo_profile_close(profile);
 *     if (err.status != PGO_OK)
 *         fprintf(stderr, "%s\n", err.message);
 */
#ifndef PGOKIT_PROFILE_H
#define PGOKIT_PROFILE_H

#include "error.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pgo_profile pgo_profile;

/* A position among some of the functions of a profile. */
typedef struct pgo_iterator pgo_iterator;

typedef enum pgo_profile_kind {
    PGO_PROFILE_INSTRUMENTED,
    PGO_PROFILE_SAMPLED,
    PGO_PROFILE_MEMORY /* raw or YAML MemProf data, which has no counts of functions to walk */
} pgo_profile_kind;

/* In a sample profile, a line counted from the function's first (or the number of a pseudo probe)
 * and its discriminator. In an instrumented one, the number of a counter or of an indirect call,
 * and 0. */
typedef struct pgo_profile_place {
    uint32_t index, discriminator;
} pgo_profile_place;

typedef struct pgo_profile_count {
    pgo_profile_place place;
    uint64_t count;
} pgo_profile_count;

typedef struct pgo_profile_call {
    pgo_profile_place place;
    uint64_t count;
    const char *target; /* "" if the profile does not know its name */
} pgo_profile_call;

/* The next two structs may gain fields at their ends, so use only the library's pointers to them.
 */

/* The counts of a function, or of a callee that was inlined into it. */
typedef struct pgo_profile_body {
    const char *name;
    pgo_profile_place site;          /* of the inlined call, in its caller */
    uint64_t total;                  /* with that of its inlined callees */
    const pgo_profile_count *counts; /* by place */
    size_t count_count;
    const pgo_profile_call *calls; /* by place, and then by falling count */
    size_t call_count;
    const struct pgo_profile_body *inlined; /* its first inlined callee, or NULL */
    const struct pgo_profile_body *next;    /* the next callee of its caller, or NULL */
} pgo_profile_body;

typedef struct pgo_profile_function {
    const char *name;    /* mangled; in decimal if the profile has only its MD5 */
    const char *context; /* "main:3 @ f:1 @ name" in a profile with contexts; else the name */
    uint64_t hash;       /* of its control flow; 0 in a sample profile without probes */
    uint64_t total;
    uint64_t max;              /* its largest count */
    uint64_t entry;            /* how often it was entered, if `has_entry` */
    bool has_entry;            /* IR instrumentation need not count a function's entry */
    bool is_context_sensitive; /* counted after inlining, by -fcs-profile-generate */
    const pgo_profile_body *body;
} pgo_profile_function;

/* Tells the kind and the format from the content. The rest is read when it is needed, so damage
 * may show only in a later call. The file stays open until it has been read whole. A directory
 * stands for the sum of its profiles, which are merged at once. */
PGO_API pgo_profile *pgo_profile_open(const char *path, pgo_error *err);

/* The same for bytes in memory, which must stay unchanged until pgo_profile_close. They need no
 * alignment. Messages call them `name`. */
PGO_API pgo_profile *pgo_profile_open_memory(const char *name, const void *data, size_t size,
                                             pgo_error *err);

/* Close its iterators first. Takes NULL. */
PGO_API void pgo_profile_close(pgo_profile *profile);

PGO_API pgo_profile_kind pgo_profile_kind_of(const pgo_profile *profile);

/* Reads the whole profile, and starts a walk over its functions by falling total. Those that are
 * context-sensitive follow the others, and those that are only marked as hot or warm, without
 * counts, are left out. */
PGO_API pgo_iterator *pgo_profile_walk(pgo_profile *profile, pgo_error *err);

/* Starts a walk over just the functions called `name`, in the same order: none, one, or one for
 * each hash or calling context. In a profile that has only MD5s, the name and its MD5 both do.
 *
 * Of an indexed profile, this reads only the name's bucket and those of its call targets. Of
 * extended binary it reads the tables once, and then only the function; compressed functions must
 * be inflated first. The other formats have no index, and the first call reads them whole. */
PGO_API pgo_iterator *pgo_profile_find(pgo_profile *profile, const char *name, pgo_error *err);

/* The next function; NULL at the end, or on failure. It and all that it points to are valid until
 * the next call on `walk`. */
PGO_API const pgo_profile_function *pgo_iterator_next(pgo_iterator *walk, pgo_error *err);

/* Takes NULL. */
PGO_API void pgo_iterator_close(pgo_iterator *walk);

#ifdef __cplusplus
}
#endif

#endif
