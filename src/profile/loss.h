/* Telling that a writer must leave something out. As a rule that is a warning. Where the inputs are
 * about to be deleted it is a failure, which the caller arranges by the observer that it gives. */
#ifndef PGO_PROFILE_LOSS_H
#define PGO_PROFILE_LOSS_H

#include "base/failure.h"

PGO_PRINTF(2) void pgo_warn_of_loss(const pgo_observer *observer, const char *format, ...);

typedef struct pgo_loss_guard {
    pgo_observer observer;
    const pgo_observer *next;
    pgo_failure *err;
} pgo_loss_guard;

/* An observer that records a loss in `err`, and passes other messages on to `next`. It lives in
 * `guard`. */
const pgo_observer *pgo_guard_against_loss(pgo_loss_guard *guard, const pgo_observer *next,
                                           pgo_failure *err);

#endif
