/* Adding a run to a raw pool file, which holds one profile: the sum of all runs so far.
 *
 * Under the file's lock, the profile is checked against the module, summed with it in private
 * memory, and put in the old one's place at a stroke. So the sum is exact under any number of
 * processes, and a killed one adds all of its run or none. */
#ifndef PGO_RT_POOL_H
#define PGO_RT_POOL_H

#include "../core/module.h"
#include "file.h"

#pragma GCC visibility push(hidden)

/* `contents` is a private copy of the locked file. The values are those marked for a stream. */
int pgo_rt_add_to_pool(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_span *contents);

#pragma GCC visibility pop

#endif
