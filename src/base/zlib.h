/* zlib streams that lie whole in memory, and whose plain size is known before they are inflated. */
#ifndef PGO_BASE_ZLIB_H
#define PGO_BASE_ZLIB_H

#include "base/buffer.h"

enum { PGO_BEST_ZLIB_RATIO = 1032 }; /* no stream expands further */

/* Reusable state. All zero is ready for use. */
typedef struct pgo_inflater {
    struct libdeflate_decompressor *state;
} pgo_inflater;

/* Appends the `plain_size` bytes that `packed` must inflate to. A size that no stream of that
 * length can reach is refused before any memory is taken. Failures go to out->err. */
bool pgo_inflate(pgo_inflater *inflater, pgo_str packed, uint64_t plain_size, pgo_buffer *out);

/* The same into the caller's memory. A damaged stream gives false and leaves `err` clear. */
bool pgo_inflate_into(pgo_inflater *inflater, pgo_str packed, char *plain, size_t plain_size,
                      pgo_failure *err);
void pgo_inflater_free(pgo_inflater *inflater);

/* Appends `plain` as a zlib stream. `level` is 1 (fast) to 12 (small). */
bool pgo_deflate(pgo_str plain, int level, pgo_buffer *out);

/* The same as a gzip file. */
bool pgo_gzip(pgo_str plain, int level, pgo_buffer *out);

#endif
