#include "binary/compiler.h"

#include "binary/dwarf/info.h"

/* GCC writes "GNU", the language, its version, and then its flags. */
static pgo_compiler parse_gnu(pgo_str text)
{
    pgo_str gnu, language, version, major, rest;
    pgo_str_split(text, ' ', &gnu, &rest);
    pgo_str_split(rest, ' ', &language, &rest);
    pgo_str_split(rest, ' ', &version, &rest);
    pgo_str_split(version, '.', &major, &rest);
    uint64_t release;
    if (pgo_str_is(language, "AS") || !pgo_str_to_u64(major, 10, &release))
        return (pgo_compiler){{"", 0}};
    text.size = gnu.size + 1 + language.size + 1 + version.size;
    return (pgo_compiler){text, (unsigned)pgo_min(release, UINT16_MAX)};
}

pgo_compiler pgo_compiler_at(const pgo_debug *debug, uint64_t address, pgo_failure *err)
{
    pgo_compiler unknown = {{"", 0}};
    uint64_t end = UINT64_MAX;
    const pgo_dwarf_range *covered = pgo_dwarf_range_at(&debug->coverage, address, &end);
    if (!covered)
        return unknown;
    const pgo_dwarf_unit *unit = pgo_dwarf_body(&debug->units.items[covered->owner]);
    pgo_dwarf_entry root;
    pgo_str text = unknown.title;
    if (pgo_dwarf_entry_at(unit, unit->first_entry, &root, err))
        text = pgo_dwarf_string(&root, PGO_AT_PRODUCER, err);
    if (!pgo_dwarf_blame(unit, err))
        return unknown;
    return pgo_str_starts(text, "GNU ") ? parse_gnu(text) : (pgo_compiler){text};
}
