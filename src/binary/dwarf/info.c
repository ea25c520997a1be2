#include "binary/dwarf/info.h"

bool pgo_dwarf_section_is(const pgo_section *section, const char *name)
{
    static const struct {
        const char *prefix;
        size_t longest; /* a name is cut to this size */
    } spellings[] = {{".debug_", SIZE_MAX}, {".zdebug_", SIZE_MAX}, {"__debug_", 16}};
    for (size_t i = 0; i < PGO_COUNT(spellings); i++) {
        if (!pgo_str_starts(section->name, spellings[i].prefix))
            continue;
        size_t prefix_size = strlen(spellings[i].prefix);
        pgo_str wanted = {name, pgo_min(strlen(name), spellings[i].longest - prefix_size)};
        return pgo_str_equal(pgo_str_after(section->name, prefix_size), wanted);
    }
    return false;
}

pgo_str pgo_dwarf_section(pgo_debug *debug, const pgo_binary *binary, const char *name,
                          pgo_failure *err)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (pgo_dwarf_section_is(&binary->sections[i], name))
            return pgo_section_content(binary, &binary->sections[i], &debug->arena, err);
    return (pgo_str){"", 0};
}

/* False for a unit to pass over, too. */
static bool read_header(pgo_debug *debug, pgo_dwarf_unit *unit, pgo_cursor *section)
{
    unit->start = section->at;
    pgo_cursor c = pgo_dwarf_take_contribution(section, &unit->offset_size, "unit");
    if (!pgo_cursor_more(&c))
        return false;
    unit->version = pgo_read_u16(&c, "version");
    if (unit->version < 2 || unit->version > 5)
        return pgo_fail(c.err, PGO_UNSUPPORTED,
                        "DWARF version %u is not one of 2 to 5; compile with -gdwarf-5",
                        unit->version);
    uint8_t type = DW_UT_compile;
    if (unit->version == 5) {
        type = pgo_read_u8(&c, "unit type");
        unit->address_size = pgo_read_u8(&c, "address size");
    }
    uint64_t abbreviations = pgo_read_sized(&c, unit->offset_size, "abbreviation offset");
    if (unit->version < 5)
        unit->address_size = pgo_read_u8(&c, "address size");
    if (unit->address_size != 2 && unit->address_size != 4 && unit->address_size != 8)
        return pgo_fail(c.err, PGO_MALFORMED, "addresses of %u bytes", unit->address_size);
    unit->has_id = type == DW_UT_skeleton || type == DW_UT_split_compile;
    if (unit->has_id)
        unit->id = pgo_read_u64(&c, "unit id");
    unit->first_entry = c.at;
    unit->end = c.limit;
    if (type == DW_UT_type || type == DW_UT_split_type || !pgo_cursor_more(&c))
        return false;
    unit->abbreviations = pgo_dwarf_abbreviations_at(&debug->abbreviation_tables, &debug->arena,
                                                     unit, abbreviations, c.err);
    return unit->abbreviations != NULL;
}

/* A split unit's tables follow their sections' headers, and its skeleton has the other bases. */
static void find_split_bases(pgo_dwarf_unit *unit)
{
    if (unit->version < 5)
        return;
    /* Where the strings of a package pass 4 GiB, llvm-dwp widens this table and not its unit. */
    bool is_wide = pgo_str_starts(unit->sections.str_offsets, "\xff\xff\xff\xff");
    unit->str_offset_size = is_wide ? 8 : 4;
    unit->str_offsets_base = is_wide ? 16 : 8;
    unit->rnglists_base = unit->offset_size == 8 ? 20 : 12;
}

static bool read_root(pgo_dwarf_unit *unit, bool is_split, pgo_failure *err)
{
    pgo_dwarf_entry root;
    if (!pgo_dwarf_entry_at(unit, unit->first_entry, &root, err))
        return false;
    if (pgo_dwarf_has(&root, PGO_AT_DWO_ID)) {
        unit->has_id = true;
        unit->id = pgo_dwarf_number(&root, PGO_AT_DWO_ID);
    }
    unit->str_offset_size = unit->offset_size;
    if (is_split) {
        find_split_bases(unit);
        return true;
    }
    unit->str_offsets_base = pgo_dwarf_number(&root, PGO_AT_STR_OFFSETS_BASE);
    unit->addr_base = pgo_dwarf_number(&root, PGO_AT_ADDR_BASE);
    unit->rnglists_base = pgo_dwarf_number(&root, PGO_AT_RNGLISTS_BASE);
    unit->has_lines = pgo_dwarf_has(&root, PGO_AT_STMT_LIST);
    unit->line_offset = pgo_dwarf_number(&root, PGO_AT_STMT_LIST);
    unit->base_address = pgo_dwarf_address(&root, PGO_AT_LOW_PC, err);
    unit->directory = pgo_dwarf_string(&root, PGO_AT_COMP_DIR, err);
    unit->split_name = pgo_dwarf_string(&root, PGO_AT_DWO_NAME, err);
    return pgo_ok(err);
}

static uint64_t lowest_code(const pgo_binary *binary)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < binary->section_count; i++)
        if (binary->sections[i].is_code && binary->sections[i].size)
            lowest = pgo_min(lowest, binary->sections[i].address);
    return lowest == UINT64_MAX ? 1 : lowest;
}

pgo_dwarf_units pgo_dwarf_read_units(pgo_debug *debug, const pgo_binary *binary,
                                     const pgo_dwarf_sections *sections, bool is_split,
                                     pgo_failure *err)
{
    PGO_VEC(pgo_dwarf_unit) list = {0};
    pgo_cursor c = pgo_binary_cursor(binary, sections->info, err);
    uint64_t lowest = is_split ? 0 : lowest_code(binary);
    while (pgo_cursor_more(&c)) {
        pgo_dwarf_unit unit = {.binary = binary, .sections = *sections, .lowest_code = lowest};
        if (read_header(debug, &unit, &c) && read_root(&unit, is_split, err))
            (void)PGO_PUSH(&list, err, unit);
        pgo_dwarf_blame(&unit, err);
    }
    pgo_dwarf_units units = {PGO_ARENA_NEW(&debug->arena, pgo_dwarf_unit, list.count, err), 0};
    units.count = pgo_ok(err) ? list.count : 0;
    for (size_t i = 0; i < units.count; i++) {
        units.items[i] = list.items[i];
        units.items[i].family = units;
    }
    free(list.items);
    return units;
}
