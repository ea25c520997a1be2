/* The profile's name under WASI, which has neither process ids nor locks.
 *
 * Runs that overlap therefore cannot share a pool, and %m does what %p does: both stand for a
 * random number, so that each run has a file of its own. */
#ifndef PGO_RT_WASI_NAME_H
#define PGO_RT_WASI_NAME_H

#include <limits.h>

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* Replaces the pattern with a copy of `text`. NULL, and with a warning an unusable text, mean
 * default.profraw. A relative one is taken from the present working directory. */
void pgo_rt_set_pattern(const char *text);

/* Whether no other run has this name. */
bool pgo_rt_name_is_unique(void);

/* Returns 0 or an errno, as does the next. */
int pgo_rt_expand_name(char path[PATH_MAX]);

/* A name in the same directory that is this run's own, and that a merge passes over. */
int pgo_rt_temporary_name(const char *path, char temporary[PATH_MAX]);

/* Prints "LLVM Profile " and the strings, up to a NULL, as one line on standard error. */
void pgo_rt_say(const char *const *strings);
#define PGO_RT_SAY(...) pgo_rt_say((const char *const[]){__VA_ARGS__, NULL})

#pragma GCC visibility pop

#endif
