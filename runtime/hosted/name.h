/* File name patterns: %p %h %t %b %m %Nm %c. Any other % field expands to nothing. */
#ifndef PGO_RT_NAME_H
#define PGO_RT_NAME_H

#include <limits.h>

#include "../core/module.h"

#pragma GCC visibility push(hidden)

typedef struct {
    const char *text;
    const char *tmpdir;    /* kept, since the program may change its environment */
    const char *directory; /* what a relative name is relative to, with its slash; or NULL */
    unsigned pool_size;    /* 0: no %m */
    bool continuous, per_process;
} pgo_rt_pattern;

/* Files that are updated in different ways must not share a pool, so the way is part of %m.
 * 2 was that of continuous pools without slots. The last style ends the name at %m, which saves
 * start-up a pass over the records. */
typedef enum { PGO_RT_RAW, PGO_RT_COMPACT, PGO_RT_CONTINUOUS = 3, PGO_RT_UP_TO_POOL } pgo_rt_style;

/* Replaces the module's one pattern with a copy of `text`. NULL, and with a warning an unusable
 * text, mean default.profraw. */
void pgo_rt_set_pattern(pgo_rt_pattern *pattern, const char *text);

/* The pattern's directory, if the program has left it and can still reach it. Otherwise NULL: the
 * working directory serves, which also works where its path is closed, renamed or outside a new
 * root. */
const char *pgo_rt_directory_left(const pgo_rt_pattern *pattern, char scratch[PATH_MAX]);

/* `directory`, if any, comes first. Each `outside_pool` but 0 makes %m name a file of its own. */
int pgo_rt_expand(const pgo_rt_pattern *pattern, const char *directory, pgo_rt_style style,
                  uint64_t outside_pool, char path[PATH_MAX]);

/* A hash of all that a module's profile has in common from run to run. */
uint64_t pgo_rt_signature(const pgo_rt_module *m);

#pragma GCC visibility pop

#endif
