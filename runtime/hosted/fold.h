/* Adding this process's values (call targets, sizes, vtables) to those of a stored profile.
 *
 * Unlike counters, values cannot be added where they lie, since a site's list may grow. But both
 * sides have the same functions and sites in the same order. So one pass copies the stored lists,
 * and adds the process's values to each while it is the last thing written and has room to grow.
 *
 * A target is an address, which differs from run to run. Ours are translated into those of the
 * process that first wrote the file (merge/targets.h), so none of its records need change. */
#ifndef PGO_RT_FOLD_H
#define PGO_RT_FOLD_H

#include "../merge/stored.h"
#include "draft.h"

#pragma GCC visibility push(hidden)

/* Adds to the draft the stored profile from `from` up to its values, and then the values of both,
 * the module's being those marked for a stream. */
void pgo_rt_fold(pgo_rt_draft *draft, const pgo_rt_module *m, const pgo_rt_stored *stored,
                 const uint8_t *from);

#pragma GCC visibility pop

#endif
