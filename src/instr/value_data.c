#include "instr/value_data.h"

#include "instr/malformed.h"

void pgo_record_scratch_free(pgo_record_scratch *scratch)
{
    free(scratch->counters.items);
    free(scratch->bitmap.items);
    free(scratch->sites.items);
    free(scratch->values.items);
    *scratch = (pgo_record_scratch){0};
}

/* There is room for all values, so the sites may point into the array. */
static bool read_sites(pgo_cursor *c, uint32_t site_count, pgo_record_scratch *scratch)
{
    const uint8_t *counts = pgo_take(c, site_count + pgo_padding8(site_count), 1, "value sites");
    if (!counts || !PGO_RESERVE(&scratch->sites, scratch->sites.count + site_count, c->err))
        return false;
    for (uint32_t s = 0; s < site_count; s++) {
        const uint8_t *pair = pgo_take(c, counts[s], 16, "values of a site");
        if (!pair)
            return false;
        pgo_value *values = scratch->values.items + scratch->values.count;
        for (unsigned v = 0; v < counts[s]; v++, pair += 16)
            values[v] =
                (pgo_value){pgo_load64(pair, c->big_endian), pgo_load64(pair + 8, c->big_endian)};
        scratch->values.count += counts[s];
        scratch->sites.items[scratch->sites.count++] = (pgo_site){values, counts[s]};
    }
    return true;
}

bool pgo_read_value_data(pgo_cursor *c, pgo_record_scratch *scratch, pgo_record *record)
{
    uint64_t at = pgo_cursor_offset(c);
    uint32_t size = pgo_read_u32(c, "value data"), kinds = pgo_read_u32(c, "value data");
    memset(record->shape.sites, 0, sizeof record->shape.sites);
    scratch->sites.count = scratch->values.count = 0;
    if (size == 8 && kinds == 0)
        return pgo_ok(c->err);
    if (size < 8 || size % 8 || kinds > PGO_VALUE_KINDS)
        return pgo_malformed(c->err,
                             "value data at byte %" PRIu64 ": expected a size that is a multiple "
                             "of 8 and at most %d kinds, found %" PRIu32 " and %" PRIu32,
                             at, PGO_VALUE_KINDS, size, kinds);
    pgo_cursor body = pgo_take_cursor(c, size - 8, "value data");
    if (!pgo_ok(c->err) || !PGO_RESERVE(&scratch->values, size / 16 + 1, c->err))
        return false;
    for (uint32_t min_kind = 0; kinds > 0; kinds--) {
        uint32_t kind = pgo_read_u32(&body, "value kind");
        uint32_t site_count = pgo_read_u32(&body, "number of value sites");
        if (kind < min_kind || kind >= PGO_VALUE_KINDS)
            return pgo_malformed(c->err,
                                 "value kind is invalid in the value data at byte %" PRIu64
                                 ": expected rising kinds below %d, found %" PRIu32,
                                 at, PGO_VALUE_KINDS, kind);
        if (!read_sites(&body, site_count, scratch))
            return false;
        record->shape.sites[kind] = site_count;
        min_kind = kind + 1;
    }
    record->sites = scratch->sites.items;
    return true;
}

size_t pgo_match_empty_value_data(const uint8_t *bytes, size_t size, bool big_endian,
                                  const pgo_shape *shape)
{
    size_t at = 8;
    uint64_t differences = 0;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        size_t count = shape->sites[kind];
        if (count == 0)
            continue;
        size_t end = at + 8 + count + pgo_padding8(count);
        if (end > size)
            return 0;
        differences |= pgo_load32(bytes + at, big_endian) ^ kind;
        differences |= pgo_load32(bytes + at + 4, big_endian) ^ count;
        for (at += 8; at < end; at += 8)
            differences |= pgo_le64(bytes + at);
    }
    if (at > size || differences || pgo_load32(bytes, big_endian) != at)
        return 0;
    return pgo_load32(bytes + 4, big_endian) == pgo_kind_count(shape) ? at : 0;
}

size_t pgo_value_data_size(const pgo_record *record)
{
    size_t size = 8, site = 0;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        size_t count = record->shape.sites[kind];
        if (count)
            size += 8 + count + pgo_padding8(count);
        for (; count > 0; count--)
            size += 16 * (size_t)record->sites[site++].count;
    }
    return size;
}

char *pgo_store_value_data(char *at, const pgo_record *record)
{
    char *start = at;
    at += 8;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        uint32_t count = record->shape.sites[kind];
        if (count == 0)
            continue;
        const pgo_site *sites = pgo_record_site(record, kind, 0);
        pgo_store_le32(at, kind);
        pgo_store_le32(at + 4, count);
        at += 8;
        for (uint32_t s = 0; s < count + pgo_padding8(count); s++)
            *at++ = (char)(s < count ? sites[s].count : 0);
        for (const pgo_site *site = sites; site < sites + count; site++) {
            for (uint32_t v = 0; v < site->count; v++, at += 16) {
                pgo_store_le64(at, site->values[v].value);
                pgo_store_le64(at + 8, site->values[v].count);
            }
        }
    }
    pgo_store_le32(start, (uint32_t)(at - start));
    pgo_store_le32(start + 4, pgo_kind_count(&record->shape));
    return at;
}
