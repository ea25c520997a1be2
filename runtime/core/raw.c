#include "raw.h"

int pgo_rt_write_to_buffer(void *cursor, const void *bytes, size_t size)
{
    char **next = cursor;
    pgo_rt_copy(*next, bytes, size);
    *next += size;
    return 0;
}

void pgo_rt_put(pgo_rt_sink *sink, const void *bytes, size_t size)
{
    if (size && sink->write && !sink->status)
        sink->status = sink->write(sink->context, bytes, size);
    sink->size += size;
}

static void put_padded(pgo_rt_sink *sink, const void *bytes, size_t size, size_t padding)
{
    static const uint64_t zeros;
    pgo_rt_put(sink, bytes, size);
    for (size_t step; padding; padding -= step) {
        step = padding < sizeof zeros ? padding : sizeof zeros;
        pgo_rt_put(sink, &zeros, step);
    }
}

static void put_pair(pgo_rt_sink *sink, size_t first, size_t second)
{
    uint32_t pair[2] = {(uint32_t)first, (uint32_t)second};
    pgo_rt_put(sink, pair, sizeof pair);
}

void pgo_rt_plan(const pgo_rt_module *m, size_t page, uint64_t header[PGO_RT_WORDS])
{
    const pgo_rt_format *format = m->format;
    const pgo_rt_span *parts = m->parts;
    size_t id = m->binary_id.size, unit = page ? page : 8;
    size_t ids = id ? 8 + id + (format->version == 7 ? 0 : pgo_rt_padding(id, 8)) : 0;
    size_t front = format->header_size + ids + m->records * format->record_size;
    size_t counters = parts[PGO_RT_COUNTERS].size;
    pgo_rt_fill(header, PGO_RT_WORDS * sizeof *header, 0);
    header[PGO_RT_MAGIC_WORD] = PGO_RT_MAGIC;
    header[PGO_RT_VERSION_WORD] = m->version;
    header[PGO_RT_IDS_SIZE] = ids;
    header[PGO_RT_RECORD_COUNT] = m->records;
    if (page)
        header[PGO_RT_BEFORE_COUNTERS] = 8 + pgo_rt_padding(front + 8, page);
    header[PGO_RT_COUNTER_COUNT] = pgo_rt_has_byte_counters(m) ? counters : counters / 8;
    header[PGO_RT_AFTER_COUNTERS] = pgo_rt_padding(counters, unit);
    header[PGO_RT_BITMAP_SIZE] = parts[PGO_RT_BITMAP].size;
    header[PGO_RT_AFTER_BITMAP] = pgo_rt_padding(parts[PGO_RT_BITMAP].size, unit);
    header[PGO_RT_NAMES_SIZE] = parts[PGO_RT_NAMES].size;
    header[PGO_RT_COUNTERS_DELTA] = m->counters_delta;
    header[PGO_RT_BITMAP_DELTA] = m->bitmap_delta;
    header[PGO_RT_NAMES_DELTA] = m->records ? (uintptr_t)parts[PGO_RT_NAMES].at : 0;
    header[PGO_RT_VTABLE_COUNT] = parts[PGO_RT_VTABLES].size / sizeof(pgo_rt_vtable);
    header[PGO_RT_VTABLE_NAMES_SIZE] = parts[PGO_RT_VTABLE_NAMES].size;
    header[PGO_RT_LAST_KIND] = format->value_kinds - 1u;
}

uint64_t pgo_rt_padding_after(const pgo_rt_module *m, unsigned part,
                              const uint64_t header[PGO_RT_WORDS])
{
    /* The header has the size and the padding of each of the first three parts in turn. */
    uint64_t stated = part <= PGO_RT_BITMAP ? header[PGO_RT_BEFORE_COUNTERS + 2 * part] : 0;
    bool is_implied = part != PGO_RT_COUNTERS && part != PGO_RT_BITMAP;
    return stated + (is_implied ? pgo_rt_padding(m->parts[part].size, 8) : 0);
}

void pgo_rt_put_header(pgo_rt_sink *sink, const pgo_rt_format *format,
                       const uint64_t header[PGO_RT_WORDS])
{
    for (unsigned word = 0; word < PGO_RT_WORDS; word++)
        if (format->header_words >> word & 1)
            pgo_rt_put(sink, &header[word], 8);
}

size_t pgo_rt_block_size(const pgo_rt_module *m, const pgo_rt_function *function, pgo_rt_mark mark)
{
    pgo_rt_value *first;
    size_t size = 0, site = 0;
    for (unsigned kind = 0; kind < m->format->value_kinds; kind++) {
        size_t sites = function->site_counts[kind];
        if (sites)
            size += pgo_rt_kind_header_size(sites);
        while (sites--)
            size += 16 * pgo_rt_site_values(function, site++, mark, &first);
    }
    return size ? 8 + size : 0;
}

static void put_value(pgo_rt_sink *sink, pgo_rt_value *known)
{
#if PGO_RT_HAS_SYSTEM
    pgo_rt_put(sink, (uint64_t[]){known->value, pgo_rt_read_count(known)}, 16);
#else
    pgo_rt_put(sink, known, 16);
#endif
}

/* The values of the sites from `from` up to `to`, which are all of one kind. */
static void put_sites(pgo_rt_sink *sink, const pgo_rt_function *function, size_t from, size_t to,
                      pgo_rt_mark mark)
{
    pgo_rt_value *known;
    for (size_t site = from; site < to; site++) {
        uint8_t count = (uint8_t)pgo_rt_site_values(function, site, mark, &known);
        put_padded(sink, &count, 1, site + 1 == to ? pgo_rt_padding(to - from, 8) : 0);
    }
    for (size_t site = from; site < to; site++)
        for (unsigned n = pgo_rt_site_values(function, site, mark, &known); n--;
             known = known->next)
            put_value(sink, known);
}

static void put_block(pgo_rt_sink *sink, const pgo_rt_module *m, const pgo_rt_function *function,
                      pgo_rt_mark mark)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; kind < m->format->value_kinds; kind++)
        kinds += function->site_counts[kind] != 0;
    if (kinds)
        put_pair(sink, pgo_rt_block_size(m, function, mark), kinds);
    for (size_t kind = 0, site = 0; kinds; kind++) {
        size_t sites = function->site_counts[kind];
        if (!sites)
            continue;
        put_pair(sink, kind, sites);
        put_sites(sink, function, site, site + sites, mark);
        site += sites;
        kinds--;
    }
}

int pgo_rt_put_profile(pgo_rt_sink *sink, const pgo_rt_module *m, size_t page, pgo_rt_mark mark)
{
    uint64_t header[PGO_RT_WORDS], id = m->binary_id.size;
    pgo_rt_plan(m, page, header);
    pgo_rt_put_header(sink, m->format, header);
    if (id) {
        pgo_rt_put(sink, &id, 8);
        put_padded(sink, m->binary_id.at, (size_t)id, (size_t)(header[PGO_RT_IDS_SIZE] - 8 - id));
    }
    for (unsigned i = 0; i < PGO_RT_PARTS; i++)
        put_padded(sink, m->parts[i].at, m->parts[i].size,
                   (size_t)pgo_rt_padding_after(m, i, header));
    for (size_t i = 0; i < m->records; i++)
        put_block(sink, m, pgo_rt_function_of(m, i), mark);
    return sink->status;
}
