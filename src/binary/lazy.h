/* Results that are computed on first use, by whichever thread needs them.
 *
 * No thread waits: two that race both compute the same thing, and the slower discards its copy. */
#ifndef PGO_BINARY_LAZY_H
#define PGO_BINARY_LAZY_H

#include "base/failure.h"

#include <stdatomic.h>
#include <stddef.h>

/* NULL at first. Reading it as a plain pointer is an atomic load. */
typedef _Atomic(void *) pgo_lazy;

/* Offers `made`, which may be NULL or unfinished if `err` is set, and returns what to use. */
static inline void *pgo_lazy_set(pgo_lazy *slot, void *made, void (*discard)(void *),
                                 const pgo_failure *err)
{
    void *present = NULL;
    if (pgo_ok(err) && atomic_compare_exchange_strong(slot, &present, made))
        return made;
    discard(made);
    return present;
}

#endif
