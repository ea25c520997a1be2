/* Merging profiles and writing the result, with the same bytes as `pgokit merge`. To change the
 * format or the version of a profile, merge it alone. pgokit.h has the rules for every call.
 *
 *     pgo_error err = {0};
 *     pgo_merger *merger = pgo_merger_new(&err);
 *     pgo_merger_add(merger, "profiles/", 1, &err);
 *     pgo_merger_write(merger, "app.profdata", NULL, &err);
 *     pgo_merger_free(merger);
 */
#ifndef PGOKIT_MERGE_H
#define PGOKIT_MERGE_H

#include "error.h"
#include "format.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A list of inputs: all instrumented or all sampled, of any formats and versions. */
typedef struct pgo_merger pgo_merger;

/* An option that cannot apply to the inputs is an error. */
typedef struct pgo_merge_options {
    size_t size;
    const pgo_observer *observer;
    unsigned threads; /* 0: one for each core */
    pgo_output_format format;
    bool skips_invalid; /* warn of invalid inputs, and fail only if all are */

    /* For instrumented profiles. The strings are those of the command's options of these names. */
    bool sparse;                 /* leave out the functions that never ran */
    const char *compiler;        /* --for: "clang-19", "rustc-1.85"; NULL: that of the inputs */
    const char *debug_info;      /* the program whose debug information has the records */
    const char *binary_file;     /* or the one whose sections have them */
    const char *profiled_binary; /* the program that wrote raw MemProf inputs */

    const char *report; /* where to write what became of each input, as JSON */
} pgo_merge_options;

PGO_API pgo_merger *pgo_merger_new(pgo_error *err);

/* Takes NULL. */
PGO_API void pgo_merger_free(pgo_merger *merger);

/* Adds a file, or a directory with all that is below it, to be counted `weight` (at least 1) times.
 * Nothing is read before a write. */
PGO_API bool pgo_merger_add(pgo_merger *merger, const char *path, uint64_t weight, pgo_error *err);

/* The same for bytes in memory, which must stay unchanged until the last write. Messages and the
 * report call them `name`. */
PGO_API bool pgo_merger_add_memory(pgo_merger *merger, const char *name, const void *data,
                                   size_t size, uint64_t weight, pgo_error *err);

/* Reads the inputs, and writes their sum to `path`. Each call reads them anew. */
PGO_API bool pgo_merger_write(const pgo_merger *merger, const char *path,
                              const pgo_merge_options *options, pgo_error *err);

/* The same, but returns the `*size` bytes of the result. Release them with free(). */
PGO_API void *pgo_merger_write_memory(const pgo_merger *merger, size_t *size,
                                      const pgo_merge_options *options, pgo_error *err);

#ifdef __cplusplus
}
#endif

#endif
