#include "binary/dwarf/ranges.h"

#include "binary/sorted.h"

typedef struct collector {
    const pgo_dwarf_unit *unit;
    pgo_dwarf_ranges *ranges;
    uint32_t owner;
    bool keeps_empty;
    pgo_failure *err;
} collector;

static uint64_t highest_address(const pgo_dwarf_unit *unit)
{
    return unit->address_size < 8 ? (UINT64_C(1) << 8 * unit->address_size) - 1 : UINT64_MAX;
}

/* Linkers give dropped code an address of 0, or one of the two highest. */
static bool is_live(const pgo_dwarf_unit *unit, uint64_t address)
{
    return address >= unit->lowest_code && address < highest_address(unit) - 1;
}

static void add(const collector *to, uint64_t start, uint64_t end)
{
    bool is_wanted = to->keeps_empty ? start <= end : start < end;
    if (is_wanted && is_live(to->unit, start))
        (void)PGO_PUSH(to->ranges, to->err, (pgo_dwarf_range){start, end, to->owner});
}

/* A list's own base of 0 marks dropped code; a unit's only means that offsets are addresses. */
static void add_relative(const collector *to, uint64_t base, bool is_own_base, uint64_t start,
                         uint64_t end)
{
    if (!is_own_base || is_live(to->unit, base))
        add(to, base + start, base + end);
}

static void add_version_4_list(const collector *to, uint64_t offset)
{
    const pgo_dwarf_unit *unit = to->unit;
    pgo_cursor c = pgo_binary_cursor(unit->binary, unit->sections.ranges, to->err);
    pgo_seek(&c, pgo_add_saturating(unit->ranges_base, offset), ".debug_ranges list");
    bool is_own_base = false;
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = pgo_read_sized(&c, unit->address_size, ".debug_ranges entry");
        uint64_t end = pgo_read_sized(&c, unit->address_size, ".debug_ranges entry");
        if (start == 0 && end == 0)
            return;
        if (start == highest_address(unit)) {
            base = end;
            is_own_base = true;
        } else {
            add_relative(to, base, is_own_base, start, end);
        }
    }
}

static uint64_t read_bound(const pgo_dwarf_unit *unit, pgo_cursor *c, bool is_index)
{
    if (is_index)
        return pgo_dwarf_indexed_address(unit, pgo_read_uleb(c, "address index"), c->err);
    return pgo_read_sized(c, unit->address_size, "address");
}

static void add_version_5_list(const collector *to, uint64_t offset)
{
    const pgo_dwarf_unit *unit = to->unit;
    pgo_cursor c = pgo_binary_cursor(unit->binary, unit->sections.rnglists, to->err);
    pgo_seek(&c, offset, ".debug_rnglists list");
    uint64_t base = unit->base_address;
    bool is_own_base = false;
    for (uint8_t kind; (kind = pgo_read_u8(&c, ".debug_rnglists entry")) != DW_RLE_end_of_list;) {
        if (kind == DW_RLE_offset_pair) {
            uint64_t start = pgo_read_uleb(&c, "range start");
            add_relative(to, base, is_own_base, start, pgo_read_uleb(&c, "range end"));
            continue;
        }
        if (kind > DW_RLE_start_length)
            pgo_failure_set(to->err, PGO_MALFORMED,
                            "unknown kind %u at byte %zu of .debug_rnglists", kind, c.at - 1);
        bool is_index = kind < DW_RLE_offset_pair;
        uint64_t start = read_bound(unit, &c, is_index);
        if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
            base = start;
            is_own_base = true;
        } else if (kind == DW_RLE_start_length || kind == DW_RLE_startx_length) {
            add(to, start, start + pgo_read_uleb(&c, "range length"));
        } else {
            add(to, start, read_bound(unit, &c, is_index));
        }
    }
}

static bool is_constant(uint16_t form)
{
    return form == DW_FORM_data1 || form == DW_FORM_data2 || form == DW_FORM_data4 ||
           form == DW_FORM_data8 || form == DW_FORM_udata || form == DW_FORM_sdata ||
           form == DW_FORM_implicit_const;
}

static bool collect(const pgo_dwarf_entry *entry, collector to)
{
    const pgo_dwarf_unit *unit = entry->unit;
    pgo_failure *err = to.err;
    if (pgo_dwarf_has(entry, PGO_AT_LOW_PC) && pgo_dwarf_has(entry, PGO_AT_HIGH_PC)) {
        uint64_t start = pgo_dwarf_address(entry, PGO_AT_LOW_PC, err);
        const pgo_dwarf_value *high = &entry->values[PGO_AT_HIGH_PC];
        if (is_constant(high->form)) /* a size */
            add(&to, start, start + high->number);
        else
            add(&to, start, pgo_dwarf_address(entry, PGO_AT_HIGH_PC, err));
    } else if (pgo_dwarf_has(entry, PGO_AT_RANGES)) {
        uint64_t offset = entry->values[PGO_AT_RANGES].number;
        if (entry->values[PGO_AT_RANGES].form == DW_FORM_rnglistx)
            offset = unit->rnglists_base +
                     pgo_dwarf_table_item(unit, unit->sections.rnglists, unit->rnglists_base,
                                          offset, unit->offset_size, ".debug_rnglists offset", err);
        if (unit->version < 5)
            add_version_4_list(&to, offset);
        else
            add_version_5_list(&to, offset);
    }
    return pgo_ok(err);
}

bool pgo_dwarf_add_ranges(const pgo_dwarf_entry *entry, size_t owner, pgo_dwarf_ranges *ranges,
                          pgo_failure *err)
{
    return collect(entry, (collector){entry->unit, ranges, (uint32_t)owner, false, err});
}

bool pgo_dwarf_add_ranges_and_points(const pgo_dwarf_entry *entry, size_t owner,
                                     pgo_dwarf_ranges *ranges, pgo_failure *err)
{
    return collect(entry, (collector){entry->unit, ranges, (uint32_t)owner, true, err});
}

const pgo_dwarf_range *pgo_dwarf_range_at(const pgo_dwarf_ranges *ranges, uint64_t address,
                                          uint64_t *same_until)
{
    size_t count = PGO_COUNT_THROUGH(ranges, address);
    if (count < ranges->count)
        *same_until = pgo_min(*same_until, ranges->items[count].start);
    if (count == 0 || address >= ranges->items[count - 1].end)
        return NULL;
    *same_until = pgo_min(*same_until, ranges->items[count - 1].end);
    return &ranges->items[count - 1];
}
