#include "instr/correlate/correlation.h"

#include <stdarg.h>
#include <stdio.h>

const pgo_section *pgo_correlation_section(const pgo_binary *binary, pgo_embedded_part part,
                                           const char *remedy, pgo_error *err)
{
    const pgo_section *section = pgo_embedded_section(binary, part);
    if (!section)
        pgo_error_set(err, PGO_INCOMPATIBLE, PGO_UNABLE "could not find section (%s); %s",
                      binary->path, pgo_embedded_section_name(binary, part), remedy);
    return section;
}

/* On Windows the runtime marks the start of each section with a byte of its own. */
uint64_t pgo_correlation_start(const pgo_binary *binary, const pgo_section *section)
{
    return section->address + (binary->format == PGO_BINARY_COFF);
}

bool pgo_correlation_add(pgo_correlation *correlation, pgo_correlated_function function,
                         pgo_error *err)
{
    uint64_t *times = pgo_map_insert(&correlation->taken_offsets, function.counters_offset, err);
    if (!times || (++*times > 1 && !correlation->lists_origins))
        return times != NULL;
    function.name = pgo_arena_copy(&correlation->arena, function.name, err);
    return function.name.data && PGO_PUSH(&correlation->functions, err, function);
}

void pgo_correlation_warn(pgo_correlation *correlation, pgo_error *err, const char *format, ...)
{
    if (correlation->most_warnings && correlation->warnings.count >= correlation->most_warnings) {
        correlation->suppressed_warnings++;
        return;
    }
    char text[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    char *kept = (char *)pgo_arena_copy(&correlation->arena, pgo_str_of(text), err).data;
    if (kept)
        (void)PGO_PUSH(&correlation->warnings, err, kept);
}

static bool read_binary(pgo_correlation *correlation, const pgo_binary *binary,
                        pgo_correlation_mode mode, pgo_error *err)
{
    const pgo_section *counters = pgo_correlation_section(
        binary, PGO_EMBEDDED_COUNTERS, "give the instrumented program that wrote the profile", err);
    if (!counters)
        return false;
    correlation->path = pgo_arena_copy(&correlation->arena, pgo_str_of(binary->path), err).data;
    correlation->build_id = pgo_arena_copy(&correlation->arena, binary->build_id, err);
    correlation->counters_start = pgo_correlation_start(binary, counters);
    correlation->counters_size =
        counters->size - pgo_min(counters->size, correlation->counters_start - counters->address);
    correlation->is_size_exact = binary->format == PGO_BINARY_ELF;
    bool uses_sections = mode == PGO_CORRELATE_BINARY;
    if (!pgo_ok(err) || !(uses_sections ? pgo_correlate_sections
                                        : pgo_correlate_debug_info)(correlation, binary, err))
        return false;
    if (correlation->functions.count == 0)
        return pgo_fail(err, PGO_INCOMPATIBLE,
                        PGO_UNABLE
                        "could not find any profile data metadata in %s; build with %s, and "
                        "give the program as it was before stripping",
                        binary->path, correlation->lists_origins ? "debug info" : "correlated file",
                        uses_sections ? "-mllvm -profile-correlate=binary"
                                      : "-g -mllvm -profile-correlate=debug-info");
    return true;
}

bool pgo_correlation_read(pgo_correlation *correlation, const char *path, pgo_correlation_mode mode,
                          pgo_error *err)
{
    pgo_binary *binary = pgo_binary_open(path, correlation->access, err);
    if (binary && read_binary(correlation, binary, mode, err))
        pgo_binary_is_unchanged(binary, err);
    pgo_binary_close(binary);
    pgo_map_free(&correlation->taken_offsets);
    return pgo_ok(err);
}

void pgo_correlation_report(const pgo_correlation *correlation, const pgo_observer *observer)
{
    for (size_t i = 0; i < correlation->warnings.count; i++)
        pgo_warn(observer, "%s", correlation->warnings.items[i]);
    if (correlation->suppressed_warnings)
        pgo_warn(observer, "Suppressed %zu additional warnings", correlation->suppressed_warnings);
}

void pgo_correlation_free(pgo_correlation *correlation)
{
    free(correlation->functions.items);
    free(correlation->origins.items);
    free(correlation->warnings.items);
    pgo_arena_free(&correlation->arena);
}
