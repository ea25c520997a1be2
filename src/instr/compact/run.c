#include "instr/compact/run.h"

#include "instr/malformed.h"

static bool out_of_range(const pgo_cursor *c, const char *what)
{
    return pgo_malformed(c->err,
                         "before byte %" PRIu64 ": the compact run has a %s that its layout does "
                         "not allow; the file is damaged, or the layout is another program's",
                         pgo_cursor_offset(c), what);
}

/* Reads a step along a list of `size` places. `*passed` becomes the new place plus 1. False at the
 * end of the list, or on failure. */
static inline bool step(pgo_cursor *c, uint64_t *passed, uint64_t size, const char *what)
{
    uint64_t distance = pgo_read_uleb(c, what);
    if (distance > size - *passed)
        return out_of_range(c, what);
    *passed += distance;
    return distance != 0;
}

static bool read_cells(pgo_cursor *c, pgo_cells *cells, uint64_t size, uint64_t largest,
                       const char *what)
{
    cells->count = 0;
    if (!PGO_RESERVE(cells, pgo_min(size, pgo_cursor_left(c)), c->err))
        return false;
    for (uint64_t passed = 0; step(c, &passed, size, what);) {
        uint64_t content = pgo_read_uleb(c, what);
        if (content == 0 || content > largest)
            return out_of_range(c, what);
        cells->items[cells->count++] = (pgo_cell){content, passed - 1};
    }
    return pgo_ok(c->err);
}

/* `targets` is NULL where the values are sizes. */
static bool read_values(pgo_compact_run *run, pgo_cursor *c, uint64_t count,
                        const uint64_t *targets, size_t target_count)
{
    for (; count; count--) {
        pgo_value value = {.value = pgo_read_uleb(c, "value")};
        value.count = pgo_read_uleb(c, "value");
        if (targets) {
            if (value.value >= target_count)
                return out_of_range(c, "target");
            value.value = targets[value.value];
        }
        if (!PGO_PUSH(&run->values, c->err, value))
            return false;
    }
    return pgo_ok(c->err);
}

/* Sites come in rising order, so the record that owns each is found by moving forward. */
static bool read_sites(pgo_compact_run *run, pgo_cursor *c, const pgo_compact_layout *layout,
                       const uint64_t *targets)
{
    const pgo_site_owner *owners = layout->owners.items;
    run->sites.count = run->values.count = 0;
    uint32_t owner = 0;
    for (uint64_t passed = 0; step(c, &passed, layout->site_count, "value site");) {
        uint64_t number = passed - 1, count = pgo_read_uleb(c, "value site");
        if (count > PGO_MAX_SITE_VALUES)
            return out_of_range(c, "number of values");
        while (owner + 1 < layout->owners.count && owners[owner + 1].first_site <= number)
            owner++;
        const uint32_t *kinds = owners[owner].shape.sites;
        bool are_sizes =
            number - owners[owner].first_site - kinds[PGO_CALL_TARGETS] < kinds[PGO_MEMOP_SIZES];
        pgo_listed_site site = {number, run->values.count, (uint32_t)count, owner};
        if (!PGO_PUSH(&run->sites, c->err, site))
            return false;
        if (!read_values(run, c, count, are_sizes ? NULL : targets, layout->targets.count))
            return false;
    }
    return pgo_ok(c->err);
}

bool pgo_compact_run_decode(pgo_compact_run *run, pgo_cursor *payload,
                            const pgo_compact_layout *layout, const uint64_t *targets)
{
    const pgo_raw_header *header = &layout->header;
    uint64_t counters = header->counters.size / header->counter_size;
    uint64_t largest = header->counter_size == 8 ? UINT64_MAX : UINT8_MAX;
    if (!read_cells(payload, &run->counters, counters, largest, "counter"))
        return false;
    if (!read_cells(payload, &run->bitmap, header->bitmaps.size, UINT8_MAX, "bitmap byte"))
        return false;
    if (!read_sites(run, payload, layout, targets))
        return false;
    if (pgo_cursor_left(payload))
        return out_of_range(payload, "remainder");
    return true;
}

void pgo_compact_run_free(pgo_compact_run *run)
{
    free(run->counters.items);
    free(run->bitmap.items);
    free(run->sites.items);
    free(run->values.items);
    free(run->owner_sites.items);
    *run = (pgo_compact_run){0};
}

pgo_site *pgo_compact_run_sites(pgo_compact_run *run, const pgo_compact_layout *layout,
                                uint32_t owner, size_t *next, pgo_failure *err)
{
    const pgo_site_owner *whose = &layout->owners.items[owner];
    size_t count = pgo_site_count(&whose->shape);
    if (!PGO_RESERVE(&run->owner_sites, count, err))
        return NULL;
    pgo_site *sites = memset(run->owner_sites.items, 0, count * sizeof *sites);
    for (; *next < run->sites.count && run->sites.items[*next].owner == owner; ++*next) {
        const pgo_listed_site *listed = &run->sites.items[*next];
        if (listed->count)
            sites[listed->number - whose->first_site] =
                (pgo_site){run->values.items + listed->first_value, listed->count};
    }
    return sites;
}

static void fill_bytes(const pgo_cells *cells, uint8_t untouched, uint8_t *section, size_t size)
{
    memset(section, untouched, size);
    for (size_t i = 0; i < cells->count; i++)
        section[cells->items[i].index] ^= (uint8_t)cells->items[i].content;
}

void pgo_compact_run_counters(const pgo_compact_run *run, const pgo_raw_header *header,
                              uint8_t *section)
{
    if (header->counter_size == 1) {
        fill_bytes(&run->counters, 0xff, section, header->counters.size);
        return;
    }
    memset(section, 0, header->counters.size);
    for (size_t i = 0; i < run->counters.count; i++) {
        pgo_cell cell = run->counters.items[i];
        uint64_t word = header->big_endian ? htobe64(cell.content) : htole64(cell.content);
        memcpy(section + 8 * cell.index, &word, 8);
    }
}

void pgo_compact_run_bitmap(const pgo_compact_run *run, const pgo_raw_header *header,
                            uint8_t *section)
{
    fill_bytes(&run->bitmap, 0, section, header->bitmaps.size);
}
