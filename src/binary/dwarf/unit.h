/* A compilation unit of DWARF: where its entries lie and all that is needed to read them.
 *
 * A unit carries its own view of every section. That hides where it came from: the executable, a
 * .dwo file, or its share of each section of a .dwp package. */
#ifndef PGO_BINARY_DWARF_UNIT_H
#define PGO_BINARY_DWARF_UNIT_H

#include "binary/fields.h"
#include "binary/lazy.h"

typedef struct pgo_dwarf_sections {
    pgo_str info, abbrev, str, line_str, str_offsets, addr, ranges, rnglists, line;
} pgo_dwarf_sections;

typedef struct pgo_dwarf_units {
    struct pgo_dwarf_unit *items;
    size_t count;
} pgo_dwarf_units;

typedef struct pgo_dwarf_unit {
    uint64_t start, first_entry, end; /* offsets in sections.info */
    const pgo_binary *binary;
    pgo_dwarf_sections sections;
    pgo_dwarf_units family; /* all in that section, which may refer to each other's entries */
    const struct pgo_dwarf_abbreviations *abbreviations;
    uint16_t version;
    uint8_t address_size, offset_size, str_offset_size;
    uint64_t lowest_code; /* linkers leave the functions that they drop at addresses below this */

    /* From its first entry, or from that of its skeleton. */
    uint64_t base_address, str_offsets_base, addr_base, rnglists_base, ranges_base, line_offset;
    bool has_lines, has_id;
    uint64_t id;
    pgo_str directory, split_name;

    const struct pgo_dwarf_unit *split; /* where a skeleton's entries are, if that was found */
    pgo_lazy pieces, lines;
} pgo_dwarf_unit;

static inline bool pgo_dwarf_is_skeleton(const pgo_dwarf_unit *unit)
{
    return unit->has_id && unit->split_name.size;
}

/* The unit that holds the entries which `unit` stands for. */
static inline const pgo_dwarf_unit *pgo_dwarf_body(const pgo_dwarf_unit *unit)
{
    return unit->split ? unit->split : unit;
}

/* Reads the length that opens a unit or a line table, and takes that much. */
pgo_cursor pgo_dwarf_take_contribution(pgo_cursor *c, uint8_t *offset_size, const char *what);

/* Lets the pages of the unit's entries leave memory, after a pass over all of them. */
void pgo_dwarf_evict(const pgo_dwarf_unit *unit);

/* The same for `size` bytes at an `offset` from its start that is not past its end. */
void pgo_dwarf_evict_part(const pgo_dwarf_unit *unit, uint64_t offset, uint64_t size);

/* Puts the unit and its file before a failure. Returns whether there is none. */
bool pgo_dwarf_blame(const pgo_dwarf_unit *unit, pgo_failure *err);

#endif
