/* Adding a run to a raw pool file (%m), which holds one profile: the sum of all runs so far.
 *
 * The idea is never to add in the file, where a kill would leave half a run. With the file locked:
 *
 *   1. a private copy of its profile is checked against the module (merge/stored.h);
 *   2. the run's counters and bitmap are added to that copy, and its values too (fold.h);
 *   3. the sum is gathered as a draft (draft.h), which takes the old profile's place at a stroke:
 *      as a new file (file.h) or, where there can be none, by way of gaps (gap.h).
 *
 * The lock makes the sum exact under any number of processes, and the last step makes a killed one
 * add all of its run or none. Pools of continuous mode work otherwise: see slots.h. */
#ifndef PGO_RT_POOL_H
#define PGO_RT_POOL_H

#include "../core/module.h"
#include "file.h"

#pragma GCC visibility push(hidden)

/* `contents` is a private copy of the locked file. The values are those marked for a stream. */
int pgo_rt_add_to_pool(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_span *contents);

#pragma GCC visibility pop

#endif
