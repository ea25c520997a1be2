/* What happens at start-up, fork and exit, and the public functions that steer it.
 *
 * Programs often refer to dump, write_file, set_filename and the like weakly, which takes nothing
 * from an archive, so those are always linked. Functions that are rare and never used that way
 * have files of their own, which cost only the programs that call them. */
#ifndef PGO_RT_CONTROL_H
#define PGO_RT_CONTROL_H

#include "job.h"
#include "save.h"

#pragma GCC visibility push(hidden)

extern pgo_rt_settings pgo_rt_chosen;

/* Chooses the file name, if start-up has not. */
void pgo_rt_ensure_name(void);

/* Goes live with the settings that `chosen` points at. */
pgo_rt_job pgo_rt_live_job;

#pragma GCC visibility pop

#endif
