/* File name patterns: %p %h %t %b %m %Nm %c. Any other % field expands to nothing. */
#ifndef PGO_RT_NAME_H
#define PGO_RT_NAME_H

#include <limits.h>

#include "../core/module.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const char *text;
    const char *tmpdir; /* kept, since the program may change its environment */
    unsigned pool_size; /* 0: no %m */
    bool continuous, per_process;
} pgo_rt_pattern;

/* Files that are updated in different ways must not share a pool, so the way is part of %m.
 * The last style ends the name at %m, which spares start-up a pass over the records. */
typedef enum { PGO_RT_RAW, PGO_RT_COMPACT, PGO_RT_LIVE, PGO_RT_UP_TO_POOL } pgo_rt_style;

/* Replaces the module's one pattern with a copy of `text`. NULL, and with a warning an unusable
 * text, mean default.profraw. */
void pgo_rt_set_pattern(pgo_rt_pattern *pattern, const char *text);

/* With `apart`, %m gives a file of this process's own, outside the pool. */
int pgo_rt_expand(const pgo_rt_pattern *pattern, pgo_rt_style style, bool apart,
                  char path[PATH_MAX]);

/* A hash of all that a module's profile has in common from run to run. */
uint64_t pgo_rt_signature(const pgo_rt_module *m);

#pragma GCC visibility pop

#endif
