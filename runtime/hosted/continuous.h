/* Continuous mode: the counters live in a slot of the profile file, so the kernel keeps them
 * however the process ends. The file is a whole raw profile from the start. Values stay in memory,
 * and join it when the program exits or asks for a write.
 *
 * The file is mapped over the counter section itself, where pages.h can make room. Failing that,
 * code built with -fprofile-continuous adds a bias to each address, which can point it at a
 * *window*: a mapping elsewhere. The bitmap is treated alike. */
#ifndef PGO_RT_CONTINUOUS_H
#define PGO_RT_CONTINUOUS_H

#include "save.h"

#pragma GCC visibility push(hidden)

bool pgo_rt_is_mapped(void);

/* Moves counting to the file that the settings name. Counts in memory go along; those in a
 * previous slot stay there. A stream or an empty module is left for the write at exit. */
int pgo_rt_map_counters(const pgo_rt_settings *settings, char path[PATH_MAX]);

/* After a fork another process counts in the slot, so a reset must leave the counters alone. */
void pgo_rt_share_slot(void);

/* Adds the values in memory to the file, and forgets them. */
int pgo_rt_flush_values(char path[PATH_MAX]);

/* Windows are not unmapped with their module. */
bool pgo_rt_has_windows(void);
void pgo_rt_unmap_windows(void);

#pragma GCC visibility pop

#endif
