#include "binary/dwarf/split.h"

#include "binary/dwarf/info.h"
#include "binary/dwarf/source.h"

#include <errno.h>
#include <unistd.h>

typedef struct linker {
    pgo_debug *debug;
    pgo_map units; /* id -> split unit */
    pgo_failure *err;
} linker;

static pgo_dwarf_sections split_sections(linker *l, const pgo_binary *file)
{
    return (pgo_dwarf_sections){
        .abbrev = pgo_dwarf_section(l->debug, file, "abbrev.dwo", l->err),
        .str = pgo_dwarf_section(l->debug, file, "str.dwo", l->err),
        .str_offsets = pgo_dwarf_section(l->debug, file, "str_offsets.dwo", l->err),
        .rnglists = pgo_dwarf_section(l->debug, file, "rnglists.dwo", l->err),
    };
}

static void add_units(linker *l, const pgo_binary *file, const pgo_dwarf_sections *sections)
{
    pgo_dwarf_units units = pgo_dwarf_read_units(l->debug, file, sections, true, l->err);
    for (size_t i = 0; i < units.count; i++) {
        uint64_t *known = pgo_map_insert(&l->units, units.items[i].id, l->err);
        if (known && !*known)
            *known = (uintptr_t)&units.items[i];
    }
}

/* The section that a column of a package's index is about; NULL if we do not use it. */
static pgo_str *column_section(pgo_dwarf_sections *sections, uint32_t column, bool is_version_5)
{
    switch (column) {
    case DW_SECT_INFO:
        return &sections->info;
    case DW_SECT_ABBREV:
        return &sections->abbrev;
    case DW_SECT_STR_OFFSETS:
        return &sections->str_offsets;
    case DW_SECT_RNGLISTS:
        return is_version_5 ? &sections->rnglists : NULL;
    default:
        return NULL;
    }
}

/* The index has a row for each unit, with the offset and size of its share of each section. */
static void add_package(linker *l, const pgo_binary *file, pgo_str index)
{
    pgo_dwarf_sections whole = split_sections(l, file);
    whole.info = pgo_dwarf_section(l->debug, file, "info.dwo", l->err);
    if (!pgo_ok(l->err))
        return;
    pgo_cursor c = pgo_binary_cursor(file, index, l->err);
    bool is_version_5 = pgo_read_u32(&c, "package version") != 2;
    uint64_t columns = pgo_read_u32(&c, "package columns");
    uint64_t rows = pgo_read_u32(&c, "package units");
    pgo_take(&c, pgo_read_u32(&c, "package slots"), 12, "package hash table");
    const uint8_t *kinds = pgo_take(&c, columns, 4, "package columns");
    const uint8_t *offsets = pgo_take(&c, rows * columns, 4, "package offsets");
    const uint8_t *sizes = pgo_take(&c, rows * columns, 4, "package sizes");
    if (!pgo_binary_blame(file, l->err))
        return;
    for (uint64_t row = 0; columns && row < rows && pgo_ok(l->err); row++) {
        pgo_dwarf_sections share = whole;
        for (uint64_t column = 0; column < columns; column++) {
            uint32_t kind = pgo_load32(kinds + 4 * column, c.big_endian);
            size_t cell = 4 * (row * columns + column);
            pgo_str *section = column_section(&share, kind, is_version_5);
            if (section)
                *section =
                    pgo_slice(*section, pgo_load32(offsets + cell, c.big_endian),
                              pgo_load32(sizes + cell, c.big_endian), "share of a section", l->err);
        }
        if (pgo_binary_blame(file, l->err))
            add_units(l, file, &share);
    }
}

/* A file that is absent is no failure, but one that is damaged or unreadable is. */
static bool add_file(linker *l, const char *path)
{
    if (!path || (access(path, F_OK) != 0 && errno != ELOOP))
        return false;
    pgo_binary *file = pgo_binary_open(path, l->debug->binary->source->access, l->err);
    if (!file || !PGO_PUSH(&l->debug->split_files, l->err, file)) {
        pgo_binary_close(file);
        return false;
    }
    pgo_str index = pgo_dwarf_section(l->debug, file, "cu_index", l->err);
    if (index.size) {
        add_package(l, file, index);
        return true;
    }
    pgo_dwarf_sections sections = split_sections(l, file);
    for (size_t i = 0; i < file->section_count && pgo_ok(l->err); i++) {
        if (!pgo_dwarf_section_is(&file->sections[i], "info.dwo")) /* GCC writes several */
            continue;
        sections.info = pgo_section_content(file, &file->sections[i], &l->debug->arena, l->err);
        add_units(l, file, &sections);
    }
    return true;
}

/* Where the file is if the build directory, or only the file, was moved with the binary. */
static void try_beside_binary(linker *l, const pgo_dwarf_unit *skeleton, const char *name)
{
    if (!pgo_ok(l->err) || pgo_map_find(&l->units, skeleton->id))
        return;
    const char *binary = l->debug->binary->path, *slash = strrchr(binary, '/');
    char *path = pgo_format(l->err, "%.*s%s", slash ? (int)(slash + 1 - binary) : 0, binary, name);
    add_file(l, path);
    free(path);
}

static pgo_dwarf_unit *find_unit(linker *l, const pgo_dwarf_unit *skeleton, const char *path)
{
    const char *name = skeleton->split_name.data, *slash = strrchr(name, '/');
    if (!pgo_map_find(&l->units, skeleton->id))
        add_file(l, path);
    try_beside_binary(l, skeleton, name);
    if (slash)
        try_beside_binary(l, skeleton, slash + 1);
    const uint64_t *found = pgo_map_find(&l->units, skeleton->id);
    return found ? (pgo_dwarf_unit *)(uintptr_t)*found : NULL;
}

/* Whatever needs relocating stays in the executable. */
static void join(pgo_dwarf_unit *skeleton, pgo_dwarf_unit *split, pgo_failure *err)
{
    pgo_dwarf_entry root;
    if (pgo_dwarf_entry_at(skeleton, skeleton->first_entry, &root, err))
        split->ranges_base = pgo_dwarf_number(&root, PGO_AT_RANGES_BASE);
    split->sections.addr = skeleton->sections.addr;
    split->sections.ranges = skeleton->sections.ranges;
    split->addr_base = skeleton->addr_base;
    split->base_address = skeleton->base_address;
    split->lowest_code = skeleton->lowest_code;
    skeleton->split = split;
}

/* Returns whether its split unit is missing. */
static bool link_unit(linker *l, pgo_dwarf_unit *skeleton, const pgo_debug_options *options)
{
    pgo_buffer path = {.err = l->err};
    pgo_put_source_path(&path, skeleton->directory, skeleton->split_name);
    pgo_str recorded = pgo_buffer_text(&path);
    pgo_dwarf_unit *split = NULL;
    if (pgo_ok(l->err))
        split = find_unit(l, skeleton, recorded.data);
    if (split)
        join(skeleton, split, l->err);
    bool is_missing = !split && pgo_ok(l->err);
    if (is_missing && options->lists_missing)
        pgo_warn(options->observer, "DWO debug information for %s was not loaded.",
                 skeleton->split_name.data);
    if (is_missing && !l->debug->first_missing)
        l->debug->first_missing = pgo_arena_copy(&l->debug->arena, recorded, l->err).data;
    pgo_buffer_free(&path);
    return is_missing;
}

static void add_default_package(linker *l, const pgo_debug_options *options)
{
    if (!options->dwp_path) {
        char *path = pgo_format(l->err, "%s.dwp", l->debug->binary->path);
        add_file(l, path);
        free(path);
        return;
    }
    bool was_read = add_file(l, options->dwp_path);
    if (!was_read && pgo_ok(l->err))
        pgo_warn(options->observer, "%s: cannot read this package; looking for .dwo files instead",
                 options->dwp_path);
}

bool pgo_dwarf_link_split_units(pgo_debug *debug, const pgo_debug_options *options,
                                pgo_failure *err)
{
    linker l = {.debug = debug, .err = err};
    size_t skeletons = 0, missing = 0;
    for (size_t i = 0; i < debug->units.count && pgo_ok(err); i++) {
        if (!pgo_dwarf_is_skeleton(&debug->units.items[i]))
            continue;
        if (skeletons++ == 0)
            add_default_package(&l, options);
        if (link_unit(&l, &debug->units.items[i], options))
            missing++;
    }
    pgo_map_free(&l.units);
    if (options->dwp_path && skeletons == 0 && pgo_ok(err))
        pgo_warn(options->observer,
                 "%s is not used: %s was not built with -gsplit-dwarf, or is stripped",
                 options->dwp_path, debug->binary->path);
    if (missing && pgo_ok(err))
        pgo_warn(options->observer,
                 "DWO debug information was not loaded for %zu modules. Please check the .o, .dwo "
                 "or .dwp path. The functions and inlined frames of %zu of %zu split units are "
                 "unknown; the first is %s, which is absent or from another build",
                 missing, missing, skeletons, debug->first_missing);
    return pgo_ok(err);
}
