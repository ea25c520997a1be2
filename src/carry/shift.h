/* A sample profile of old code, turned into one of new code by the diff between them.
 *
 * Such a profile counts lines from the start of each function, so an edit misplaces all the samples
 * below it. The old binary tells where each function began, and the diff where each line has gone.
 */
#ifndef PGO_CARRY_SHIFT_H
#define PGO_CARRY_SHIFT_H

#include "carry/request.h"
#include "sample/model.h"

typedef struct pgo_shift_request {
    pgo_sample_profile *profile; /* is changed in place */
    const char *label;           /* of the profile, for messages */
    const char *const *binaries; /* that were recorded */
    size_t binary_count;
    const char *diff;
    const pgo_observer *observer;
} pgo_shift_request;

/* Gives only the account in `result`, which is to be freed whether or not this succeeds. */
bool pgo_shift_samples(const pgo_shift_request *request, pgo_carry_result *result,
                       pgo_failure *err);

#endif
