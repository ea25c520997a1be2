#include "analysis/order/order.h"

#include "base/json.h"

/* A static function is "file;name". Linkers want the name alone, and skip the comment. */
static void put_function(pgo_buffer *out, pgo_str name)
{
    pgo_str file, symbol;
    if (pgo_str_split(name, ';', &file, &symbol) && symbol.size) {
        name = symbol;
        if (file.size) {
            pgo_put(out, "# ");
            pgo_put_str(out, file);
            pgo_put_char(out, '\n');
        }
    }
    pgo_put_str(out, name);
    pgo_put_char(out, '\n');
}

/* `area` is NULL without test traces. */
static void put_text(pgo_buffer *out, const pgo_function_order *order, const uint64_t *area,
                     pgo_namer symbols)
{
    pgo_putf(out, "# Ordered %zu functions\n", order->count);
    if (area) /* rounded as LLVM rounds it */
        pgo_putf(out, "# Total area under the page fault curve: %e\n", (float)*area);
    pgo_put(out,
            "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and this "
            "output does not take that into account. Some post-processing may be required "
            "before passing to the linker via -order_file.\n");
    for (size_t i = 0; i < order->count; i++)
        put_function(out, symbols.find(symbols.context, order->items[i]));
}

static void put_json(pgo_buffer *out, const pgo_function_order *order, const uint64_t *area,
                     pgo_namer symbols)
{
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "order");
    if (area)
        pgo_json_u64(&json, "fault_area", *area);
    pgo_json_open(&json, "functions", '[');
    for (size_t i = 0; i < order->count; i++) {
        pgo_str file, symbol, name = symbols.find(symbols.context, order->items[i]);
        bool is_static = pgo_str_split(name, ';', &file, &symbol) && symbol.size;
        pgo_json_open(&json, NULL, '{');
        pgo_json_str(&json, "name", is_static ? symbol : name);
        if (is_static)
            pgo_json_str(&json, "file", file);
        pgo_json_close(&json, '}');
    }
    pgo_json_close(&json, ']');
    pgo_json_close(&json, '}');
}

static void warn_of_nameless(const pgo_function_order *order, pgo_namer symbols,
                             const pgo_observer *observer)
{
    size_t nameless = 0;
    for (size_t i = 0; i < order->count; i++)
        nameless += symbols.find(symbols.context, order->items[i]).size == 0;
    if (nameless)
        pgo_warn(observer,
                 "%zu traced functions have no record in the profile, so their lines are blank; "
                 "merge without --sparse, --function and --no-function",
                 nameless);
}

bool pgo_put_order_file(pgo_buffer *out, const pgo_extras *extras, size_t test_count, bool as_json,
                        pgo_namer symbols, const pgo_observer *observer)
{
    const pgo_temporal_trace *traces = extras->traces.items;
    size_t count = extras->traces.count;
    if (test_count && test_count >= count)
        return pgo_fail(out->err, PGO_INVALID,
                        "--num-test-traces must be smaller than the total number of traces: "
                        "expected: < %zu, actual: %zu",
                        count, test_count);
    if (count == 0)
        pgo_warn(observer, "the profile has no temporal traces; build the program with "
                           "-fprofile-generate -mllvm -pgo-temporal-instrumentation");
    count -= test_count;
    pgo_function_order order = {0};
    if (pgo_order_functions(traces, count, &order, out->err)) {
        uint64_t area = pgo_order_fault_area(&order, traces + count, test_count, out->err);
        (as_json ? put_json : put_text)(out, &order, test_count ? &area : NULL, symbols);
        warn_of_nameless(&order, symbols, observer);
    }
    free(order.items);
    return pgo_ok(out->err);
}
