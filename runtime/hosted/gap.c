#include "gap.h"

#include "../merge/stored.h"

void pgo_rt_make_gap(pgo_rt_gap *gap, const pgo_rt_module *m, size_t size)
{
    uint64_t header[PGO_RT_WORDS] = {PGO_RT_MAGIC, m->version};
    header[PGO_RT_BEFORE_COUNTERS] = size - m->format->header_size;
    header[PGO_RT_LAST_KIND] = m->format->value_kinds - 1u;
    uint8_t *next = gap->bytes;
    pgo_rt_sink sink = {pgo_rt_write_to_buffer, &next};
    pgo_rt_put_header(&sink, m->format, header);
    gap->size = sink.size;
}

/* The size of the gap that begins here, or 0 if none does. */
static size_t gap_size(const pgo_rt_module *m, const uint8_t *at, size_t left)
{
    size_t header_size = m->format->header_size;
    if (left < header_size)
        return 0;
    uint64_t padding = ((const pgo_rt_u64 *)at)[PGO_RT_BEFORE_COUNTERS];
    if (padding > left - header_size)
        return 0;
    pgo_rt_gap expected;
    pgo_rt_make_gap(&expected, m, header_size + (size_t)padding);
    return pgo_rt_same_bytes(at, expected.bytes, header_size) ? header_size + (size_t)padding : 0;
}

uint8_t *pgo_rt_skip_gaps(const pgo_rt_module *m, uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        size_t step = *at ? gap_size(m, at, (size_t)(end - at)) : 1;
        if (!step)
            break;
        at += step;
    }
    return at;
}
