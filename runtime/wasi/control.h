/* The file layer for WASI: one module, one thread, no signals and no forks. */
#ifndef PGO_RT_WASI_CONTROL_H
#define PGO_RT_WASI_CONTROL_H

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* While it is set, choosing a name begins a run, and so empties that file. */
extern bool pgo_rt_in_constructors;

#pragma GCC visibility pop

#endif
