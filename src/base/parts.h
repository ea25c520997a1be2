/* Rendering a large output on several threads. */
#ifndef PGO_BASE_PARTS_H
#define PGO_BASE_PARTS_H

#include "base/buffer.h"

/* Renders part `part` into `out`, which grows in memory. */
typedef void pgo_render(void *context, size_t part, pgo_buffer *out);

/* Renders `count` parts on up to `threads` threads (0: all cores) and writes them in order. */
bool pgo_put_parts(pgo_buffer *out, unsigned threads, size_t count, pgo_render *render,
                   void *context);

#endif
