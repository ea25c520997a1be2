/* libpgokit: reading, merging and making the profiles of PGO and coverage. This header includes
 * all the others, and these rules hold in each of them.
 *
 * Errors.   A function that can fail takes a pgo_error last, which must not be NULL, and returns
 *           false or NULL. If the error is already set, it does nothing and fails, even when given
 *           the NULL that an earlier call returned. So a run of calls needs one check at its end.
 * Options.  Zero the struct, set `size` to its sizeof, and then set what you need; NULL stands for
 *           all the defaults. Fields are only ever added at the end, and zero keeps the old
 *           behaviour. An older library refuses a field that it does not know unless it is zero.
 * Threads.  There is no global state. One thread at a time uses an object and what came from it;
 *           separate objects are independent.
 * Paths.    "-" is standard input or output. A file is replaced whole or not at all. */
#ifndef PGOKIT_PGOKIT_H
#define PGOKIT_PGOKIT_H

#include "convert.h"
#include "coverage.h"
#include "error.h"
#include "format.h"
#include "merge.h"
#include "profile.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that is running, such as "0.1.0". */
PGO_API const char *pgo_version(void);

#ifdef __cplusplus
}
#endif

#endif
