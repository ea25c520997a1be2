/* The profile's file under WASI. Each function returns 0 or an errno. */
#ifndef PGO_RT_WASI_FILE_H
#define PGO_RT_WASI_FILE_H

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* Removes an earlier run's counts, if there is such a file. */
int pgo_rt_empty_file(const char *path);

/* Adds the module's profile to the end of the file, and makes its directories. A regular file gets
 * all of it or none. `path` is changed meanwhile. */
int pgo_rt_add_to_file(char *path);

#pragma GCC visibility pop

#endif
