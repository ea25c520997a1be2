/* Packing data for another process of the same build. A message is made of LEB128 numbers and of
 * the items here. */
#ifndef PGO_BASE_PACK_H
#define PGO_BASE_PACK_H

#include "base/buffer.h"
#include "base/cursor.h"

static inline void pgo_pack_text(pgo_buffer *out, pgo_str text)
{
    pgo_put_uleb(out, text.size);
    pgo_put_str(out, text);
}

static inline uint64_t pgo_unpack_number(pgo_cursor *in)
{
    return pgo_read_uleb(in, "a number from another rank");
}

/* A number below `limit`; 0 on failure. */
uint64_t pgo_unpack_below(pgo_cursor *in, uint64_t limit);

/* How many items follow, each of a byte or more. */
static inline size_t pgo_unpack_count(pgo_cursor *in)
{
    return pgo_unpack_below(in, pgo_cursor_left(in));
}

/* Borrowed from the message; empty on failure. */
pgo_str pgo_unpack_text(pgo_cursor *in);

/* A plain struct, as it lies in memory: all ranks have one version and byte order. */
void pgo_unpack_bytes(pgo_cursor *in, void *to, size_t size);

#endif
