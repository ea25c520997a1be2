#include "instr/order/order.h"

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

static void put_functions(pgo_buffer *out, const pgo_function_order *order, pgo_namer symbols,
                          const pgo_observer *observer)
{
    pgo_put(out,
            "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and this "
            "output does not take that into account. Some post-processing may be required "
            "before passing to the linker via -order_file.\n");
    size_t nameless = 0;
    for (size_t i = 0; i < order->count; i++) {
        pgo_str name = symbols.find(symbols.context, order->items[i]);
        nameless += name.size == 0;
        put_function(out, name);
    }
    if (nameless)
        pgo_warn(observer,
                 "%zu traced functions have no record in the profile, so their lines are blank; "
                 "merge without --sparse, --function and --no-function",
                 nameless);
}

bool pgo_put_order_file(pgo_buffer *out, const pgo_extras *extras, size_t test_count,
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
        pgo_putf(out, "# Ordered %zu functions\n", order.count);
        if (test_count) /* rounded as LLVM rounds it */
            pgo_putf(out, "# Total area under the page fault curve: %e\n",
                     (float)pgo_order_fault_area(&order, traces + count, test_count, out->err));
        put_functions(out, &order, symbols, observer);
    }
    free(order.items);
    return pgo_ok(out->err);
}
