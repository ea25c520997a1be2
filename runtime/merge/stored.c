/* The check needs no general reader of raw profiles. The module says what each size and each record
 * must be, so one pass compares the bytes with what this process would have written, and allows
 * only addresses, padding, counts and the lists of values to differ. */
#include "stored.h"

/* `at` is NULL from the first overrun on. */
typedef struct {
    uint8_t *at, *end;
} reader;

static uint8_t *take(reader *in, uint64_t size)
{
    uint8_t *at = in->at;
    if (!at || size > (size_t)(in->end - at))
        return in->at = NULL;
    in->at += size;
    return at;
}

/* Reads the header over one that was planned for the module. Only what may differ between two
 * runs is allowed to. */
static bool read_header(reader *in, const pgo_rt_format *format, uint64_t header[PGO_RT_WORDS])
{
    const unsigned varying = 1 << PGO_RT_IDS_SIZE | 1 << PGO_RT_BEFORE_COUNTERS |
                             1 << PGO_RT_AFTER_COUNTERS | 1 << PGO_RT_AFTER_BITMAP |
                             1 << PGO_RT_COUNTERS_DELTA | 1 << PGO_RT_BITMAP_DELTA |
                             1 << PGO_RT_NAMES_DELTA | 1 << PGO_RT_UNIFORM_DELTA;
    const pgo_rt_u64 *words = (const pgo_rt_u64 *)take(in, format->header_size);
    if (!words)
        return false;
    for (unsigned word = 0; word < PGO_RT_WORDS; word++) {
        if (!(format->header_words >> word & 1))
            continue; /* this version has no such word */
        bool may_differ = varying >> word & 1;
        if (!may_differ && header[word] != *words)
            return false;
        header[word] = *words++;
    }
    return true;
}

bool pgo_rt_same_bytes(const void *first, const void *second, size_t size)
{
    const uint8_t *a = first, *b = second;
    for (; size >= 8; size -= 8, a += 8, b += 8)
        if (*(const pgo_rt_u64 *)a != *(const pgo_rt_u64 *)b)
            return false;
    while (size--)
        if (*a++ != *b++)
            return false;
    return true;
}

/* Whether two records point at the same place in a section. The pointers themselves then differ by
 * as much as the deltas of their headers do, which is `shift`. */
static bool same_offset(const uint8_t *ours, const uint8_t *theirs, size_t at, uintptr_t shift)
{
    return *(const pgo_rt_address *)(theirs + at) - *(const pgo_rt_address *)(ours + at) == shift;
}

static bool same_records(const pgo_rt_module *m, const uint8_t *theirs,
                         const uint64_t header[PGO_RT_WORDS])
{
    const pgo_rt_format *format = m->format;
    size_t sizes_at = format->function_at + offsetof(pgo_rt_function, counters);
    size_t sizes_end = format->bitmap_size_at ? format->bitmap_size_at + 4u : sizes_at + 8;
    uintptr_t counters_shift = (uintptr_t)header[PGO_RT_COUNTERS_DELTA] - m->counters_delta;
    uintptr_t bitmap_shift = (uintptr_t)header[PGO_RT_BITMAP_DELTA] - m->bitmap_delta;
    for (size_t i = 0; i < m->records; i++, theirs += format->record_size) {
        const uint8_t *ours = pgo_rt_record(m, i);
        if (!pgo_rt_same_bytes(ours, theirs, PGO_RT_COUNTERS_AT))
            return false; /* another name or hash */
        if (!pgo_rt_same_bytes(ours + sizes_at, theirs + sizes_at, sizes_end - sizes_at))
            return false;
        if (!same_offset(ours, theirs, PGO_RT_COUNTERS_AT, counters_shift))
            return false;
        if (!format->bitmap_size_at || !*(const uint32_t *)(ours + format->bitmap_size_at))
            continue; /* it has no bitmap */
        if (!same_offset(ours, theirs, pgo_rt_bitmap_at(format), bitmap_shift))
            return false;
    }
    return true;
}

/* Returns whether the function's block of values is sound. */
static bool check_block(reader *in, const pgo_rt_module *m, const pgo_rt_function *function)
{
    const uint8_t *block = in->at;
    uint32_t kinds = 0;
    for (unsigned kind = 0; kind < m->format->value_kinds; kind++) {
        size_t sites = function->site_counts[kind], values = 0;
        if (!sites)
            continue;
        if (!kinds++)
            take(in, 8); /* the block's size and number of kinds, which are checked last */
        const pgo_rt_u32 *head = (const pgo_rt_u32 *)take(in, pgo_rt_kind_header_size(sites));
        if (!head || head[0] != kind || head[1] != sites)
            return false;
        while (sites--)
            values += ((const uint8_t *)head)[8 + sites];
        if (!take(in, 16 * values))
            return false;
    }
    if (!kinds)
        return true; /* a function without sites has no block */
    const pgo_rt_u32 *words = (const pgo_rt_u32 *)block;
    return words[0] == (size_t)(in->at - block) && words[1] == kinds;
}

bool pgo_rt_open_stored(pgo_rt_stored *stored, const pgo_rt_module *m, const void *bytes,
                        size_t size)
{
    reader in = {(uint8_t *)bytes, (uint8_t *)bytes + size};
    uint64_t header[PGO_RT_WORDS];
    stored->start = in.at;
    pgo_rt_plan(m, 0, header);
    if (!read_header(&in, m->format, header))
        return false;
    take(&in, header[PGO_RT_IDS_SIZE]);
    for (unsigned i = 0; i < PGO_RT_PARTS; i++) {
        stored->parts[i] = take(&in, m->parts[i].size);
        take(&in, pgo_rt_padding_after(m, i, header));
    }
    stored->values = in.at;
    if (!in.at || !same_records(m, stored->parts[PGO_RT_RECORDS], header))
        return false;
    for (size_t i = 0; i < m->records; i++)
        if (!check_block(&in, m, pgo_rt_function_of(m, i)))
            return false;
    stored->end = in.at;
    const pgo_rt_span *names = &m->parts[PGO_RT_NAMES];
    return pgo_rt_same_bytes(names->at, stored->parts[PGO_RT_NAMES], names->size);
}

void pgo_rt_add_part(const pgo_rt_module *m, unsigned part, uint8_t *to, const uint8_t *from)
{
    size_t size = m->parts[part].size;
    if (part == PGO_RT_COUNTERS && !pgo_rt_has_byte_counters(m)) {
        for (size_t at = 0; at < size; at += 8)
            if (*(const pgo_rt_u64 *)(from + at))
                *(pgo_rt_u64 *)(to + at) += *(const pgo_rt_u64 *)(from + at);
        return;
    }
    for (size_t at = 0; at < size; at++) {
        uint8_t both = part == PGO_RT_BITMAP ? to[at] | from[at] : to[at] & from[at];
        if (both != to[at])
            to[at] = both;
    }
}
