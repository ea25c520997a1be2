/* Folding this process's values into those of a stored profile. The result keeps the addresses
 * of the process that first wrote the file, so none of the file's records need change. */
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
