/* Giving the counters and the bitmap pages of their own, so that a file can be mapped over them.
 *
 * The runtime's own pieces of those sections align their starts, and their ends too if nothing
 * instrumented is linked later. A later archive, or the output of LTO, leaves an end in the middle
 * of a page. What follows it there is nearly always the compiler's records and value sites. Only
 * the runtime reads those, so it moves them elsewhere, and the rest of the page is then free. */
#ifndef PGO_RT_PAGES_H
#define PGO_RT_PAGES_H

#include "../core/module.h"

#pragma GCC visibility push(hidden)

/* Returns 0 if the pages of the part hold nothing else that is needed, and PGO_RT_UNALIGNED if they
 * may hold something of the program's. */
int pgo_rt_clear_pages(pgo_rt_module *m, unsigned part, size_t page);

#pragma GCC visibility pop

#endif
