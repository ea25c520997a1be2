#include "instr/compact/expand.h"

#include "instr/value_data.h"

static bool use_layout(pgo_compact_expander *e, uint64_t id, pgo_failure *err)
{
    char *path = pgo_compact_layout_path(e->runs, id, err);
    if (!path)
        return false;
    if (e->layout_path && strcmp(path, e->layout_path) == 0) {
        free(path);
        return true;
    }
    free(e->layout_path);
    e->layout_path = path;
    return pgo_compact_layout_load(&e->layout, &e->layout_file, path, id, err);
}

/* Turns value data from little-endian to big-endian. */
static void swap_value_data(uint8_t *at, const pgo_record *record)
{
    for (unsigned kind = 0; kind <= PGO_VALUE_KINDS; kind++) {
        /* The first round is the size and the number of kinds. */
        size_t sites = kind ? record->shape.sites[kind - 1] : 0, values = 0;
        if (kind && !sites)
            continue;
        for (const uint8_t *end = at + 8; at < end; at += 4)
            pgo_store_le32(at, pgo_load32(at, true));
        for (size_t s = 0; s < sites; s++)
            values += at[s];
        at += (sites + 7) / 8 * 8;
        for (const uint8_t *end = at + 16 * values; at < end; at += 8)
            pgo_store_le64(at, pgo_load64(at, true));
    }
}

static bool put_values(pgo_compact_expander *e, pgo_buffer *out)
{
    size_t next = 0;
    for (uint32_t owner = 0; owner < e->layout.owners.count; owner++) {
        pgo_record record = {
            .shape = e->layout.owners.items[owner].shape,
            .sites = pgo_compact_run_sites(&e->run, &e->layout, owner, &next, out->err)};
        if (!record.sites)
            return false;
        char *space = pgo_put_space(out, pgo_value_data_size(&record));
        if (!space)
            return false;
        pgo_store_value_data(space, &record);
        if (e->layout.header.big_endian)
            swap_value_data((uint8_t *)space, &record);
    }
    return true;
}

/* The layout is a raw profile already. All of it up to the values is copied, and its counters and
 * bitmaps are overwritten with the run's. The values have no fixed size, so they are made anew. */
bool pgo_compact_expand_next(pgo_compact_expander *e, pgo_buffer *out)
{
    pgo_compact_entry entry;
    if (!pgo_compact_next_run(e->runs, &e->offset, &entry, out->err))
        return false;
    if (!use_layout(e, entry.layout_id, out->err))
        return false;
    if (!pgo_compact_run_decode(&e->run, &entry.payload, &e->layout, e->layout.targets.items))
        return false;
    const pgo_raw_header *header = &e->layout.header;
    const size_t start = PGO_COMPACT_HEADER_SIZE, size = header->values_offset - start;
    const uint8_t *unfilled = pgo_source_view(&e->layout_file, start, size, "layout", out->err);
    if (!unfilled)
        return false;
    uint8_t *profile = (uint8_t *)pgo_put_space(out, size);
    if (!profile)
        return false;
    memcpy(profile, unfilled, size);
    pgo_compact_run_counters(&e->run, header, profile + (header->counters.offset - start));
    pgo_compact_run_bitmap(&e->run, header, profile + (header->bitmaps.offset - start));
    if (put_values(e, out))
        pgo_put_repeated(out, 0, -size % 8);
    return pgo_ok(out->err);
}

void pgo_compact_expander_free(pgo_compact_expander *e)
{
    free(e->layout_path);
    pgo_source_free(&e->layout_file);
    pgo_compact_layout_free(&e->layout);
    pgo_compact_run_free(&e->run);
}
