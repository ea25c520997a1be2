/* `show --memory` of the model, as YAML that reader.c and LLVM both read back. */
#include "memprof/model.h"
#include "memprof/yaml/text.h"

static void put_number(pgo_buffer *out, const char *before, const char *key, uint64_t value)
{
    pgo_put_yaml_key(out, before, key);
    pgo_put_decimal(out, value);
    pgo_put_char(out, '\n');
}

static void put_string(pgo_buffer *out, const char *before, const char *key, pgo_str text)
{
    pgo_put_yaml_key(out, before, key);
    pgo_put_yaml_string(out, text);
    pgo_put_char(out, '\n');
}

static void put_numbers(pgo_buffer *out, const char *before, const char *key,
                        const uint64_t *values, size_t count, unsigned base)
{
    pgo_yaml_flow flow = {out, strlen(before) + pgo_max(strlen(key), 15) + 2};
    pgo_put_yaml_key(out, before, key);
    pgo_put(out, "[ ");
    for (size_t i = 0; i < count; i++)
        pgo_yaml_flow_number(&flow, base == 16 ? "0x" : "", values[i], base);
    pgo_put(out, " ]\n");
}

/* A profile has few frames and uses each many times, so their lines are rendered once. */
typedef struct view {
    const pgo_memprof *profile;
    pgo_buffer lines;
    size_t *line_starts; /* for each frame, and the end */
    pgo_buffer *out;
} view;

static bool render_frames(view *v)
{
    size_t count = v->profile->frames.count;
    v->line_starts = PGO_NEW(size_t, count + 1, v->lines.err);
    for (size_t i = 0; v->line_starts && i < count; i++) {
        const pgo_heap_frame *frame = &v->profile->frames.items[i];
        pgo_yaml_flow flow = {&v->lines, 12};
        pgo_put(&v->lines, "          - { ");
        pgo_yaml_flow_number(&flow, "Function: 0x", frame->function, 16);
        pgo_yaml_flow_number(&flow, "LineOffset: ", frame->line, 10);
        pgo_yaml_flow_number(&flow, "Column: ", frame->column, 10);
        pgo_yaml_flow_text(&flow,
                           "IsInlineFrame: ", pgo_str_of(frame->is_inlined ? "true" : "false"));
        pgo_put(&v->lines, " }\n");
        v->line_starts[i + 1] = v->lines.size;
    }
    return v->line_starts && pgo_ok(v->lines.err);
}

static void put_stack(const view *v, const char *key, uint32_t stack)
{
    if (stack == PGO_EMPTY_STACK) {
        pgo_put_yaml_key(v->out, "      - ", key);
        pgo_put(v->out, "[]\n");
        return;
    }
    pgo_put(v->out, "      - ");
    pgo_put(v->out, key);
    pgo_put(v->out, ":\n");
    for (; stack != PGO_EMPTY_STACK; stack = v->profile->stacks.items[stack].caller) {
        const size_t *start = &v->line_starts[v->profile->stacks.items[stack].frame];
        pgo_put_bytes(v->out, v->lines.data + start[0], start[1] - start[0]);
    }
}

static void put_site(const view *v, pgo_heap_site site)
{
    put_stack(v, "Callstack", site.stack);
    pgo_put(v->out,
            v->profile->schema ? "        MemInfoBlock:\n" : "        MemInfoBlock:    {}\n");
    for (pgo_heap_schema rest = v->profile->schema; rest; rest &= rest - 1) {
        unsigned field = (unsigned)__builtin_ctz(rest);
        put_number(v->out, "          ", pgo_heap_fields[field].name,
                   pgo_heap_get(&v->profile->stats.items[site.stats], field));
    }
}

static void put_record(const view *v, const pgo_heap_record *record)
{
    pgo_put_yaml_key(v->out, "  - ", "GUID");
    pgo_putf(v->out, "0x%" PRIx64 "\n", record->function);
    if (record->sites.count)
        pgo_put(v->out, "    AllocSites:\n");
    for (size_t i = 0; i < record->sites.count; i++)
        put_site(v, record->sites.items[i]);
    if (record->calls.count)
        pgo_put(v->out, "    CallSites:\n");
    for (size_t i = 0; i < record->calls.count; i++) {
        pgo_heap_call call = record->calls.items[i];
        put_stack(v, "Frames", call.stack);
        if (call.callee_count)
            put_numbers(v->out, "        ", "CalleeGuids",
                        v->profile->callees.items + call.first_callee, call.callee_count, 16);
    }
}

static void put_data_record(pgo_buffer *out, const pgo_data_record *record)
{
    if (record->symbol.size)
        put_string(out, "    - ", "Symbol", record->symbol);
    else
        put_number(out, "    - ", "Hash", record->hash);
    put_number(out, "      ", "AccessCount", record->count);
    if (record->locations.count)
        pgo_put(out, "      Locations:\n");
    for (size_t i = 0; i < record->locations.count; i++) {
        put_string(out, "        - ", "FileName", record->locations.items[i].file);
        put_number(out, "          ", "Line", record->locations.items[i].line);
    }
}

static int by_falling_accesses(const void *left, const void *right)
{
    const pgo_data_record *a = *(const pgo_data_record *const *)left;
    const pgo_data_record *b = *(const pgo_data_record *const *)right;
    return a->count != b->count ? pgo_compare(b->count, a->count) : (a > b) - (a < b);
}

static void put_data(pgo_buffer *out, const pgo_data_access *data)
{
    const pgo_data_record **order = PGO_NEW(const pgo_data_record *, data->records.count, out->err);
    if (!order)
        return;
    for (size_t i = 0; i < data->records.count; i++)
        order[i] = &data->records.items[i];
    pgo_sort(order, data->records.count, sizeof *order, by_falling_accesses);
    pgo_put(out, "DataAccessProfiles:\n");
    if (data->records.count)
        pgo_put(out, "  SampledRecords:\n");
    for (size_t i = 0; i < data->records.count; i++)
        put_data_record(out, order[i]);
    if (data->cold_symbols.count)
        pgo_put(out, "  KnownColdSymbols:\n");
    for (size_t i = 0; i < data->cold_symbols.count; i++) {
        pgo_put(out, "    - ");
        pgo_put_yaml_string(out, data->cold_symbols.items[i]);
        pgo_put_char(out, '\n');
    }
    if (data->cold_hashes.count)
        put_numbers(out, "  ", "KnownColdStrHashes", data->cold_hashes.items,
                    data->cold_hashes.count, 10);
    free(order);
}

static void put_summary(pgo_buffer *out, const pgo_memprof *profile,
                        const pgo_memprof_thresholds *thresholds)
{
    const pgo_data_access *data = &profile->data;
    pgo_heap_summary summary = profile->has_summary
                                   ? profile->summary
                                   : pgo_memprof_summarize(profile, thresholds, true, out->err);
    pgo_put_heap_summary(out, &summary);
    if (!pgo_data_access_is_empty(data))
        pgo_putf(out,
                 "#   Num hot symbols and string literals: %zu\n"
                 "#   Num known cold symbols: %zu\n"
                 "#   Num known cold string literals: %zu\n",
                 data->records.count, data->cold_symbols.count, data->cold_hashes.count);
}

bool pgo_memprof_show(pgo_memprof *profile, const pgo_memprof_thresholds *thresholds,
                      pgo_buffer *out)
{
    view v = {profile, {.err = out->err}, .out = out};
    pgo_data_access_sort_cold(&profile->data);
    if (profile->is_merged && !pgo_memprof_sort(profile, 0, out->err))
        return false;
    if (render_frames(&v)) {
        put_summary(out, profile, thresholds);
        pgo_put(out, profile->records.count ? "---\nHeapProfileRecords:\n" : "---\n");
        for (size_t i = 0; i < profile->records.count && pgo_ok(out->err); i++)
            put_record(&v, &profile->records.items[i]);
        if (!pgo_data_access_is_empty(&profile->data))
            put_data(out, &profile->data);
        else if (!profile->records.count)
            pgo_put(out, "{}\n");
        pgo_put(out, "...\n");
    }
    pgo_buffer_free(&v.lines);
    free(v.line_starts);
    return pgo_ok(out->err);
}
