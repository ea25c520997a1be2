/* A stand-in for a module: the same records and names, with counters and bitmap of its own in
 * which nothing has run. */
#ifndef PGO_RT_BLANK_H
#define PGO_RT_BLANK_H

#include "../core/module.h"

#pragma GCC visibility push(hidden)

int pgo_rt_open_blank(pgo_rt_module *blank, const pgo_rt_module *m);
void pgo_rt_close_blank(pgo_rt_module *blank);

/* Moves the module's counters and bitmap to its blank, losing nothing that other threads count
 * meanwhile with atomic updates. */
void pgo_rt_move_counts(pgo_rt_module *blank, const pgo_rt_module *m);

#pragma GCC visibility pop

#endif
