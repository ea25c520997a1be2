#include "analysis/order/order.h"

#include "base/json.h"
#include "base/map.h"
#include "base/number.h"
#include "base/workers.h"

enum { NAMES_IN_TASK = 4096 };

typedef struct named_order {
    pgo_function_order order;
    pgo_namer symbols;
    pgo_str *names; /* in that order */
} named_order;

/* Each look-up misses the cache, so they are done apart from the writing, where they overlap. */
static bool find_names(void *context, unsigned worker, size_t task, pgo_failure *err)
{
    (void)worker;
    named_order *o = context;
    size_t end = pgo_min((task + 1) * NAMES_IN_TASK, o->order.count);
    for (size_t i = task * NAMES_IN_TASK; i < end; i++)
        o->names[i] = o->symbols.find(o->symbols.context, o->order.items[i]);
    return pgo_ok(err);
}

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

static bool has_any(pgo_str name, const char *characters)
{
    for (size_t i = 0; i < name.size; i++)
        if (strchr(characters, name.data[i])) /* which finds a NUL too */
            return true;
    return false;
}

static void put_text(pgo_buffer *out, pgo_ordered_names names)
{
    pgo_putf(out, "# Ordered %zu functions\n", names.count);
    if (names.area) /* rounded as LLVM rounds it */
        pgo_putf(out, "# Total area under the page fault curve: %e\n", (float)*names.area);
    pgo_put(out,
            "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and this "
            "output does not take that into account. Some post-processing may be required "
            "before passing to the linker via -order_file.\n");
    for (size_t i = 0; i < names.count; i++)
        put_function(out, has_any(names.items[i], "\n") ? pgo_str_of("") : names.items[i]);
}

/* mold takes no order of symbols, but it and GNU ld sort these sections by name. A compiler names
 * a function's section by what it expects of it, which we cannot know. */
static void put_sections(pgo_buffer *out, pgo_ordered_names names, const pgo_observer *observer)
{
    static const char *const prefixes[] = {"", "hot.", "unlikely.", "startup.", "unknown."};
    pgo_map listed = {0}; /* objcopy refuses to rename a section twice */
    size_t unspeakable = 0;
    for (size_t i = 0; i < names.count && pgo_ok(out->err); i++) {
        pgo_str file, symbol;
        if (!pgo_str_split(names.items[i], ';', &file, &symbol) || !symbol.size)
            symbol = names.items[i];
        if (has_any(symbol, " \t\n\v\f\r\"'\\=,")) {
            unspeakable++;
            continue;
        }
        uint64_t *seen = pgo_map_insert(&listed, pgo_md5(symbol), out->err);
        if (!seen || (*seen)++ || !symbol.size)
            continue;
        for (size_t p = 0; p < PGO_COUNT(prefixes); p++) {
            pgo_putf(out, "--rename-section=.text.%s", prefixes[p]);
            pgo_put_str(out, symbol);
            pgo_putf(out, "=.text.sorted.%08zu\n", i);
        }
    }
    pgo_map_free(&listed);
    if (unspeakable)
        pgo_warn(observer, "%zu functions are left out, as objcopy would misread their names",
                 unspeakable);
}

static void put_json(pgo_buffer *out, pgo_ordered_names names)
{
    pgo_json json = {.out = out};
    pgo_json_open_answer(&json, "order");
    if (names.area)
        pgo_json_u64(&json, "fault_area", *names.area);
    pgo_json_open(&json, "functions", '[');
    for (size_t i = 0; i < names.count; i++) {
        pgo_str file, symbol, name = names.items[i];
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

void pgo_put_order(pgo_buffer *out, pgo_ordered_names names, pgo_order_format format,
                   const pgo_observer *observer)
{
    if (format == PGO_ORDER_JSON)
        put_json(out, names);
    else if (format == PGO_ORDER_SECTIONS)
        put_sections(out, names, observer);
    else
        put_text(out, names);
}

static void warn_of_nameless(const named_order *o, const pgo_observer *observer)
{
    size_t nameless = 0;
    for (size_t i = 0; i < o->order.count; i++)
        nameless += o->names[i].size == 0;
    if (nameless)
        pgo_warn(observer,
                 "%zu traced functions have no record in the profile, so their lines are blank; "
                 "merge without --sparse, --function and --no-function",
                 nameless);
}

bool pgo_put_order_file(pgo_buffer *out, const pgo_extras *extras, size_t test_count,
                        pgo_order_format format, pgo_namer symbols, const pgo_observer *observer)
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
    named_order o = {.symbols = symbols};
    if (pgo_order_functions(traces, count, &o.order, out->err))
        o.names = PGO_NEW(pgo_str, o.order.count, out->err);
    if (o.names && pgo_parallel(0, o.order.count / NAMES_IN_TASK + 1, find_names, &o, out->err)) {
        uint64_t area = 0;
        if (test_count)
            area = pgo_order_fault_area(&o.order, traces + count, test_count, out->err);
        pgo_ordered_names names = {o.names, o.order.count, test_count ? &area : NULL};
        pgo_put_order(out, names, format, observer);
        warn_of_nameless(&o, observer);
    }
    free(o.names);
    free(o.order.items);
    return pgo_ok(out->err);
}
