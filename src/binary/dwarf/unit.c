#include "binary/dwarf/unit.h"

void pgo_dwarf_evict(const pgo_dwarf_unit *unit)
{
    pgo_str through_unit = {unit->sections.info.data, unit->end};
    pgo_binary_evict(unit->binary, pgo_str_after(through_unit, unit->start));
}

void pgo_dwarf_evict_part(const pgo_dwarf_unit *unit, uint64_t offset, uint64_t size)
{
    uint64_t start = unit->start + offset;
    pgo_str through_part = {unit->sections.info.data, pgo_min(start + size, unit->end)};
    pgo_binary_evict(unit->binary, pgo_str_after(through_part, start));
}

bool pgo_dwarf_blame(const pgo_dwarf_unit *unit, pgo_failure *err)
{
    if (!pgo_ok(err))
        pgo_failure_at(err, "DWARF unit at byte %" PRIu64 " of .debug_info", unit->start);
    return pgo_binary_blame(unit->binary, err);
}

pgo_cursor pgo_dwarf_take_contribution(pgo_cursor *c, uint8_t *offset_size, const char *what)
{
    uint64_t size = pgo_read_u32(c, what);
    *offset_size = 4;
    if (size == UINT32_MAX) { /* the mark of 64-bit DWARF */
        *offset_size = 8;
        size = pgo_read_u64(c, what);
    }
    return pgo_take_cursor(c, size, what);
}
