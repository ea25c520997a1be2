/* Continuous mode: the counters live in the profile file, so the kernel keeps them however the
 * process ends. The file is a whole raw profile from the start. Values stay in memory, and join
 * it when the program exits or asks for a write.
 *
 * The file is mapped over the counter section itself where that section has whole pages to itself.
 * Failing that, code built with -fprofile-continuous adds a bias to each address, which can point
 * it at a mapping elsewhere. The bitmap is treated alike. */
#ifndef PGO_RT_LIVE_H
#define PGO_RT_LIVE_H

#include "save.h"

#pragma GCC visibility push(hidden)

/* The sections can be neither mapped nor redirected. */
#define PGO_RT_UNALIGNED (-EMEDIUMTYPE)

bool pgo_rt_is_live(void);

/* Moves counting to the file that the settings name. Counts in memory go along; those in a
 * previous file stay there. A stream or an empty module is left for the write at exit. */
int pgo_rt_go_live(const pgo_rt_settings *settings, char path[PATH_MAX]);

/* Adds the values in memory to the file, and forgets them. */
int pgo_rt_flush_live(char path[PATH_MAX]);

#pragma GCC visibility pop

#endif
