/* In a raw file a *gap* is a profile without functions, whose padding readers skip. A writer fills
 * new space under a gap's header, and then changes one header to show it. */
#ifndef PGO_RT_GAP_H
#define PGO_RT_GAP_H

#include "../core/module.h"
#include "file.h"

#pragma GCC visibility push(hidden)

/* The header of a gap that takes up `size` bytes. */
void pgo_rt_make_gap(pgo_rt_gap *gap, const pgo_rt_module *m, size_t size);

/* The first byte from `at` on that is neither zero nor in a gap of this module's, or `end`. */
uint8_t *pgo_rt_skip_gaps(const pgo_rt_module *m, uint8_t *at, const uint8_t *end);

#pragma GCC visibility pop

#endif
