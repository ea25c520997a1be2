#include "instr/correlate/correlation.h"

#include <stdarg.h>
#include <stdio.h>

const pgo_section *pgo_correlation_section(const pgo_binary *binary, pgo_embedded_part part,
                                           const char *remedy, pgo_failure *err)
{
    const pgo_section *section = pgo_embedded_section(binary, part);
    if (section || !pgo_ok(err))
        return section;
    pgo_correlation_failure(err, binary->path, PGO_INCOMPATIBLE, "could not find section (%s)",
                            pgo_embedded_section_name(binary, part));
    pgo_failure_advise(err, "%s", remedy);
    return NULL;
}

/* On Windows the runtime marks the start of each section with a byte of its own. */
uint64_t pgo_correlation_start(const pgo_binary *binary, const pgo_section *section)
{
    return section->address + (binary->format == PGO_BINARY_COFF);
}

static bool is_repeat(const pgo_correlated_function *a, const pgo_correlated_function *b)
{
    return a->md5 == b->md5 && a->hash == b->hash && a->shape.counters == b->shape.counters;
}

bool pgo_correlation_add(pgo_correlation *correlation, pgo_correlated_function function,
                         pgo_failure *err)
{
    /* Most repeats are of an inline function, which each unit that uses it describes. */
    uint64_t *first = pgo_map_insert(&correlation->taken_offsets, function.counters_offset, err);
    if (!first)
        return false;
    pgo_correlated_functions *functions = &correlation->program.functions;
    function.shares_counters = *first != 0;
    if (!function.shares_counters)
        *first = functions->count + 1;
    else if (!correlation->lists_origins && is_repeat(&functions->items[*first - 1], &function))
        return true;
    function.name = pgo_arena_copy(&correlation->arena, function.name, err);
    return function.name.data && PGO_PUSH(functions, err, function);
}

void pgo_correlation_warn(pgo_correlation *correlation, pgo_failure *err, const char *format, ...)
{
    if (correlation->max_warnings && correlation->warnings.count >= correlation->max_warnings) {
        correlation->suppressed_warnings++;
        return;
    }
    char text[sizeof err->cause];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    char *kept = (char *)pgo_arena_copy(&correlation->arena, pgo_str_of(text), err).data;
    if (kept)
        (void)PGO_PUSH(&correlation->warnings, err, kept);
}

static bool read_mode(pgo_correlation *correlation, const pgo_binary *binary,
                      pgo_correlation_mode mode, pgo_failure *err)
{
    if (mode == PGO_CORRELATE_BINARY)
        return pgo_correlate_sections(correlation, binary, err);
    size_t before = correlation->program.functions.count;
    if (!pgo_correlate_debug_info(correlation, binary, err))
        return false;
    correlation->program.may_have_unnamed_functions = correlation->program.functions.count > before;
    return true;
}

static uint64_t count_counters(const pgo_correlated_functions *functions)
{
    uint64_t count = 0;
    for (size_t i = 0; i < functions->count; i++)
        if (!functions->items[i].shares_counters)
            count += functions->items[i].shape.counters;
    return count;
}

/* Whether the functions found so far fill the section, with counters of either width. */
static bool is_complete(const pgo_correlation *c)
{
    const pgo_correlated_functions *functions = &c->program.functions;
    uint64_t count = count_counters(functions) + count_counters(&c->program.ordinary);
    if (count == c->counters_size)
        return true;
    return 8 * count == c->counters_size;
}

/* The program need not have any such objects, so what cannot be read is no failure here. The merge
 * refuses a profile that has counts in them. */
static bool read_other_objects(pgo_correlation *c, const pgo_binary *binary,
                               pgo_correlation_mode mode, pgo_failure *err)
{
    pgo_failure ordinary = {0}, other = {0};
    if (c->records_size && !pgo_correlate_ordinary(c, binary, &ordinary))
        c->program.ordinary.count = 0;
    if (!is_complete(c))
        read_mode(c, binary,
                  mode == PGO_CORRELATE_BINARY ? PGO_CORRELATE_DEBUG_INFO : PGO_CORRELATE_BINARY,
                  &other);
    const pgo_failure *failure = ordinary.status == PGO_NO_MEMORY ? &ordinary : &other;
    if (failure->status == PGO_NO_MEMORY)
        return pgo_failure_take(err, failure);
    return true;
}

static void rebase_bitmaps(pgo_correlated_functions *functions, uint64_t start)
{
    for (size_t i = 0; i < functions->count; i++)
        if (functions->items[i].shape.bitmap_bytes)
            functions->items[i].bitmap_offset -= start;
}

/* Turns the bitmaps' addresses into offsets. The runtime for MSVC has the linker merge their
 * section into .data. They are packed, so the lowest is then its start, provided that a profile
 * has no more of them than lie from there to the highest. */
static void place_bitmaps(pgo_correlation *c, const pgo_binary *binary)
{
    const pgo_section *section = pgo_embedded_section(binary, PGO_EMBEDDED_BITMAPS);
    uint64_t start = section ? pgo_correlation_start(binary, section) : UINT64_MAX, end = 0;
    for (size_t i = 0; !section && i < c->program.functions.count; i++) {
        const pgo_correlated_function *f = &c->program.functions.items[i];
        if (f->shape.bitmap_bytes == 0)
            continue;
        start = pgo_min(start, f->bitmap_offset);
        end = pgo_max(end, f->bitmap_offset + f->shape.bitmap_bytes);
        c->inferred_bitmaps_size = end - start;
    }
    rebase_bitmaps(&c->program.functions, start);
    rebase_bitmaps(&c->program.ordinary, start);
}

static bool fail_without_functions(const pgo_correlation *correlation, const pgo_binary *binary,
                                   pgo_correlation_mode mode, pgo_failure *err)
{
    pgo_correlation_failure(err, binary->path, PGO_INCOMPATIBLE,
                            "could not find any profile data metadata in %s",
                            correlation->lists_origins ? "debug info" : "correlated file");
    pgo_failure_advise(err, "build with %s, and give the program as it was before stripping",
                       mode == PGO_CORRELATE_BINARY ? "-mllvm -profile-correlate=binary"
                                                    : "-g -mllvm -profile-correlate=debug-info");
    if (mode == PGO_CORRELATE_DEBUG_INFO && binary->format == PGO_BINARY_MACH_O)
        pgo_failure_advise(err, "run dsymutil on it, and keep the dSYM bundle beside it");
    return false;
}

static bool read_binary(pgo_correlation *correlation, const pgo_binary *binary,
                        pgo_correlation_mode mode, pgo_failure *err)
{
    const pgo_section *counters = pgo_correlation_section(
        binary, PGO_EMBEDDED_COUNTERS, "give the instrumented program that wrote the profile", err);
    if (!counters)
        return false;
    if (binary->format == PGO_BINARY_WASM && !counters->is_loaded) {
        pgo_correlation_failure(err, binary->path, PGO_UNSUPPORTED,
                                "a module with shared memory does not say where its counters lie");
        pgo_failure_advise(err, "build it without -profile-correlate");
        return false;
    }
    correlation->program.path =
        pgo_arena_copy(&correlation->arena, pgo_str_of(binary->path), err).data;
    correlation->build_id = pgo_arena_copy(&correlation->arena, binary->build_id, err);
    correlation->counters_start = pgo_correlation_start(binary, counters);
    correlation->counters_size =
        counters->size - pgo_min(counters->size, correlation->counters_start - counters->address);
    correlation->are_sizes_exact = binary->format != PGO_BINARY_COFF;
    const pgo_section *records = pgo_embedded_section(binary, PGO_EMBEDDED_RECORDS);
    if (records && correlation->are_sizes_exact)
        correlation->records_size = records->size;
    if (!pgo_ok(err) || !read_mode(correlation, binary, mode, err))
        return false;
    if (correlation->program.functions.count == 0)
        return fail_without_functions(correlation, binary, mode, err);
    if (correlation->reads_all_modes && !read_other_objects(correlation, binary, mode, err))
        return false;
    place_bitmaps(correlation, binary);
    return true;
}

bool pgo_correlation_read_binary(pgo_correlation *correlation, const pgo_binary *binary,
                                 pgo_correlation_mode mode, pgo_failure *err)
{
    if (read_binary(correlation, binary, mode, err))
        pgo_binary_is_unchanged(binary, err);
    pgo_map_free(&correlation->taken_offsets);
    return pgo_ok(err);
}

bool pgo_correlation_read(pgo_correlation *correlation, const char *path, pgo_correlation_mode mode,
                          pgo_failure *err)
{
    pgo_binary *binary = pgo_binary_open(path, correlation->access, err);
    if (binary)
        pgo_correlation_read_binary(correlation, binary, mode, err);
    pgo_binary_close(binary);
    return pgo_ok(err);
}

void pgo_correlation_report(const pgo_correlation *correlation, const pgo_observer *observer)
{
    for (size_t i = 0; i < correlation->warnings.count; i++)
        pgo_warn(observer, "%s", correlation->warnings.items[i]);
    if (correlation->suppressed_warnings)
        pgo_warn(observer, "Suppressed %zu additional warnings", correlation->suppressed_warnings);
    if (correlation->program.unnamed_functions_ran)
        pgo_warn(observer,
                 "%s: functions ran that have no debug information, so nothing names their counts "
                 "and they are left out; compile every object with -g, or for the functions that "
                 "Clang generates too, with -mllvm -profile-correlate=binary",
                 correlation->program.path);
}

void pgo_correlation_free(pgo_correlation *correlation)
{
    free(correlation->program.functions.items);
    free(correlation->program.ordinary.items);
    free(correlation->origins.items);
    free(correlation->warnings.items);
    pgo_arena_free(&correlation->arena);
}
