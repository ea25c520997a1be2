#include "analysis/show/correlation.h"

#include "instr/correlate/correlation.h"
#include "memprof/yaml/text.h"

static void put_text_field(pgo_buffer *out, const char *before, const char *key, pgo_str value)
{
    pgo_put_yaml_key(out, before, key);
    pgo_put_yaml_string(out, value);
}

static void put_function(pgo_buffer *out, const pgo_correlated_function *function,
                         const pgo_function_origin *origin)
{
    static const char next[] = "\n    ";
    put_text_field(out, "\n  - ", "Function Name", function->name);
    if (origin->linkage_name.size)
        put_text_field(out, next, "Linkage Name", origin->linkage_name);
    pgo_put_yaml_key(out, next, "CFG Hash");
    pgo_putf(out, "0x%" PRIX64, function->hash);
    pgo_put_yaml_key(out, next, "Counter Offset");
    pgo_putf(out, "0x%" PRIX64, function->counters_offset);
    pgo_put_yaml_key(out, next, "Num Counters");
    pgo_put_decimal(out, function->shape.counters);
    if (origin->file.size)
        put_text_field(out, next, "File", origin->file);
    if (origin->line) {
        pgo_put_yaml_key(out, next, "Line");
        pgo_put_decimal(out, origin->line);
    }
}

static void put_yaml(pgo_buffer *out, const pgo_correlation *correlation)
{
    pgo_put(out, "---\nProbes:");
    for (size_t i = 0; i < correlation->program.functions.count; i++)
        put_function(out, &correlation->program.functions.items[i], &correlation->origins.items[i]);
    pgo_put(out, "\n...\n");
}

static int compare_names(const void *a, const void *b)
{
    return pgo_str_compare(((const pgo_correlated_function *)a)->name,
                           ((const pgo_correlated_function *)b)->name);
}

static void put_names(pgo_buffer *out, pgo_correlated_functions *functions)
{
    pgo_sort(functions->items, functions->count, sizeof *functions->items, compare_names);
    for (size_t i = 0; i < functions->count; i++) {
        if (i && pgo_str_equal(functions->items[i].name, functions->items[i - 1].name))
            continue;
        pgo_put_str(out, functions->items[i].name);
        pgo_put_char(out, '\n');
    }
}

static void put_summary(pgo_buffer *out, pgo_correlation *correlation,
                        const pgo_debug_info_view *view)
{
    pgo_correlated_functions *functions = &correlation->program.functions;
    size_t count = 0;
    for (size_t i = 0; i < functions->count; i++)
        count += !functions->items[i].shares_counters;
    if (view->lists_names)
        put_names(out, functions);
    if (view->shows_size)
        pgo_putf(out, "Counters section size: 0x%" PRIx64 " bytes\n", correlation->counters_size);
    pgo_putf(out, "Found %zu functions\n", count);
}

static void show_program(const char *path, const pgo_debug_info_view *view,
                         const pgo_observer *observer, pgo_buffer *out)
{
    pgo_correlation correlation = {.max_warnings = view->max_warnings,
                                   .lists_origins = view->is_yaml};
    bool is_read = pgo_correlation_read(&correlation, path, PGO_CORRELATE_DEBUG_INFO, out->err);
    pgo_correlation_report(&correlation, observer);
    if (is_read && view->is_yaml)
        put_yaml(out, &correlation);
    else if (is_read)
        put_summary(out, &correlation, view);
    pgo_correlation_free(&correlation);
}

bool pgo_show_debug_info(const char *const *paths, size_t count, const pgo_debug_info_view *view,
                         const pgo_observer *observer, pgo_buffer *out)
{
    for (size_t i = 0; i < count && pgo_ok(out->err); i++) {
        /* In YAML each program is a document, in the order given. */
        if (count > 1 && !view->is_yaml)
            pgo_putf(out, "%s:\n", paths[i]);
        show_program(paths[i], view, observer, out);
    }
    return pgo_ok(out->err);
}
