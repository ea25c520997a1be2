/* Between a caller's pgo_error, which is text, and the library's pgo_failure. Every public function
 * that can fail starts with the first of these, and ends with the second. */
#ifndef PGO_API_FAILURE_H
#define PGO_API_FAILURE_H

#include "base/failure.h"

/* The caller's first failure stands, so a call that follows it finds `err` set and does nothing. */
static inline void pgo_api_enter(pgo_failure *err, const pgo_error *error)
{
    pgo_failure_clear(err);
    if (error->status != PGO_OK)
        pgo_failure_set(err, error->status, "an earlier call failed");
}

static inline void pgo_api_leave(const pgo_failure *err, pgo_error *error)
{
    if (!pgo_ok(err) && error->status == PGO_OK)
        *error = pgo_describe(err);
}

#endif
