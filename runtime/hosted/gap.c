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

int pgo_rt_write_gap(const pgo_rt_file *file, const pgo_rt_module *m, off_t at, size_t size)
{
    pgo_rt_gap gap;
    pgo_rt_make_gap(&gap, m, size);
    return pgo_rt_write_at(file->fd, gap.bytes, gap.size, at);
}

int pgo_rt_append_hidden(pgo_rt_file *file, const pgo_rt_module *m, const pgo_rt_draft *draft,
                         off_t clear_of, off_t *at)
{
    pgo_rt_gap gap;
    off_t gap_at = pgo_rt_next_offset(file, 8);
    if (clear_of < gap_at)
        clear_of = gap_at;
    *at = clear_of + (off_t)sizeof gap.bytes;
    pgo_rt_make_gap(&gap, m, (size_t)(*at - gap_at) + draft->sink.size);
    return pgo_rt_append(file, &gap, gap_at, draft, *at);
}

/* The size of the gap that begins here, or 0 if none does. A gap's header follows from its size,
 * so it is known by making that header again. */
static size_t gap_size(const pgo_rt_module *m, const uint8_t *at, size_t left)
{
    size_t header_size = m->format->header_size;
    if (left < header_size)
        return 0;
    uint64_t padding = ((const pgo_rt_u64 *)at)[PGO_RT_BEFORE_COUNTERS];
    if (padding > left - header_size)
        return 0;
    size_t size = header_size + (size_t)padding;
    pgo_rt_gap expected;
    pgo_rt_make_gap(&expected, m, size);
    return pgo_rt_same_bytes(at, expected.bytes, header_size) ? size : 0;
}

uint8_t *pgo_rt_skip_gaps(const pgo_rt_module *m, uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        if (*at == 0) {
            at++;
            continue;
        }
        size_t size = gap_size(m, at, (size_t)(end - at));
        if (!size)
            break;
        at += size;
    }
    return at;
}
