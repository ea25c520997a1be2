/* What the environment and the program choose, and what follows from a name: the first module of a
 * run empties the earlier run's file, and %c maps the counters. */
#ifndef PGO_RT_SETTINGS_H
#define PGO_RT_SETTINGS_H

#include "save.h"

#pragma GCC visibility push(hidden)

extern pgo_rt_settings pgo_rt_chosen;

/* A name given while this is set counts as the one in force at start-up. */
extern bool pgo_rt_in_constructors;
void pgo_rt_end_constructors(void);

/* Whether any library with this runtime has started. Most processes are saved the search. */
extern bool pgo_rt_has_other_modules;

bool pgo_rt_has_name(void);
void pgo_rt_set_name(const char *pattern);
/* LLVM_PROFILE_FILE, else `pattern`, else the name compiled in. */
void pgo_rt_set_default_name(const char *pattern, bool overrides);

/* Whether this module knows where the program started. If so, it fills an empty `directory`. */
bool pgo_rt_tell_start_directory(char directory[PATH_MAX]);

#pragma GCC visibility pop

#endif
