/* The shared libraries of a profiled program that were built with -fmemory-profile too.
 *
 * A raw profile has the build ids of all that the process had loaded, but no paths. So each library
 * that a binary needs is looked for where the loader would look, short of the system's own
 * directories, and then in the binary's directory. */
#ifndef PGO_MEMPROF_RAW_LIBRARIES_H
#define PGO_MEMPROF_RAW_LIBRARIES_H

#include "binary/binary.h"

/* The name of the `index`th library that `binary` needs; NULL data after the last. */
pgo_str pgo_needed_library(const pgo_binary *binary, size_t index);

/* Opens that library of `user`, with its path in `arena`. NULL if it is not found or not
 * instrumented, which is no failure. */
pgo_binary *pgo_open_profiled_library(const pgo_binary *user, pgo_str name, pgo_arena *arena,
                                      pgo_failure *err);

#endif
