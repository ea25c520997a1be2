#include "instr/text/text.h"

#include "base/parts.h"

enum { FUNCTIONS_PER_PART = 2048 };

static void put_line(pgo_buffer *out, const char *before, uint64_t number)
{
    pgo_put(out, before);
    pgo_put_decimal(out, number);
    pgo_put_char(out, '\n');
}

static void put_site(pgo_buffer *out, const pgo_site *site, unsigned kind, pgo_namer symbols)
{
    put_line(out, "", site->count);
    for (uint32_t v = 0; v < site->count; v++) {
        if (kind == PGO_MEMOP_SIZES) {
            pgo_put_decimal(out, site->values[v].value);
        } else {
            pgo_str name = symbols.find(symbols.context, site->values[v].value);
            pgo_put_str(out, name.size ? name : pgo_str_of(PGO_EXTERNAL_SYMBOL));
        }
        put_line(out, ":", site->values[v].count);
    }
}

static void put_values(pgo_buffer *out, const pgo_record *record, pgo_namer symbols)
{
    static const char *const titles[] = {"# ValueKind = IPVK_IndirectCallTarget:\n",
                                         "# ValueKind = IPVK_MemOPSize:\n",
                                         "# ValueKind = IPVK_VTableTarget:\n"};
    put_line(out, "# Num Value Kinds:\n", pgo_kind_count(&record->shape));
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        if (record->shape.sites[kind] == 0)
            continue;
        put_line(out, titles[kind], kind);
        put_line(out, "# NumValueSites:\n", record->shape.sites[kind]);
        for (uint32_t s = 0; s < record->shape.sites[kind]; s++)
            put_site(out, pgo_record_site(record, kind, s), kind, symbols);
    }
}

void pgo_put_text_record(pgo_buffer *out, pgo_str name, const pgo_record *record, pgo_namer symbols)
{
    const pgo_shape *shape = &record->shape;
    pgo_put_str(out, name);
    put_line(out, "\n# Func Hash:\n", record->hash);
    put_line(out, "# Num Counters:\n", shape->counters);
    pgo_put(out, "# Counter Values:\n");
    for (uint32_t i = 0; i < shape->counters; i++)
        put_line(out, "", record->counters[i]);
    if (shape->bitmap_bytes) {
        put_line(out, "# Num Bitmap Bytes:\n$", shape->bitmap_bytes);
        pgo_put(out, "# Bitmap Byte Values:\n");
        for (uint32_t i = 0; i < shape->bitmap_bytes; i++)
            pgo_putf(out, "0x%x\n", record->bitmap[i]);
        pgo_put_char(out, '\n');
    }
    if (pgo_kind_count(shape))
        put_values(out, record, symbols);
    pgo_put_char(out, '\n');
}

static void put_traces(pgo_buffer *out, const pgo_extras *extras, pgo_namer symbols)
{
    put_line(out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n", extras->traces.count);
    put_line(out, "# Temporal Profile Trace Stream Size:\n", extras->traces_seen);
    for (size_t t = 0; t < extras->traces.count; t++) {
        const pgo_temporal_trace *trace = &extras->traces.items[t];
        put_line(out, "# Weight:\n", trace->weight);
        for (size_t i = 0; i < trace->count; i++) {
            pgo_put_str(out, symbols.find(symbols.context, trace->md5s[i]));
            pgo_put_char(out, ',');
        }
        pgo_put_char(out, '\n');
    }
    pgo_put_char(out, '\n');
}

static void put_functions(void *context, size_t part, pgo_buffer *out)
{
    const pgo_instr_profile *profile = context;
    const pgo_function *functions = profile->functions.items;
    size_t end = pgo_min((part + 1) * FUNCTIONS_PER_PART, profile->functions.count);
    for (size_t i = part * FUNCTIONS_PER_PART; i < end; i++) {
        pgo_prefetch_function(&functions[pgo_min(i + 8, end - 1)]);
        for (const pgo_record *record = functions[i].records; record; record = record->next)
            pgo_put_text_record(out, pgo_name_str(functions[i].name), record,
                                pgo_instr_namer(profile));
    }
}

/* The reader takes a line for a comment, a flag, the size of a bitmap or the number of value kinds
 * before it takes it for a name. */
static bool is_fit_for_text(pgo_str name, bool is_first)
{
    pgo_str line = pgo_str_trim(name);
    uint64_t number;
    if (line.size == 0 || memchr(name.data, '\n', name.size) || line.data[0] == '#')
        return false;
    if (is_first)
        return line.data[0] != ':';
    if (line.data[0] == '$')
        return line.size > 1 && (uint8_t)line.data[1] > '9';
    return !pgo_str_to_u64(line, 10, &number) || number > UINT32_MAX;
}

const pgo_name *pgo_name_unfit_for_text(const pgo_instr_profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++)
        if (!is_fit_for_text(pgo_name_str(profile->functions.items[i].name), i == 0))
            return profile->functions.items[i].name;
    return NULL;
}

bool pgo_write_instr_text(const pgo_instr_profile *profile, unsigned threads, pgo_buffer *out)
{
    if (profile->flags & PGO_FLAG_CS)
        pgo_put(out, "# CSIR level Instrumentation Flag\n:csir\n");
    else if (profile->flags & PGO_FLAG_IR)
        pgo_put(out, "# IR level Instrumentation Flag\n:ir\n");
    if (profile->flags & PGO_FLAG_ENTRY_FIRST)
        pgo_put(out, "# Always instrument the function entry block\n:entry_first\n");
    if (profile->flags & PGO_FLAG_LOOP_ENTRIES)
        pgo_put(out, "# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
    if (profile->flags & PGO_FLAG_BYTE_COVERAGE)
        pgo_put(out, "# Instrument block coverage\n:single_byte_coverage\n");
    if (profile->flags & PGO_FLAG_TEMPORAL)
        put_traces(out, &profile->extras, pgo_instr_namer(profile));
    size_t parts = (profile->functions.count + FUNCTIONS_PER_PART - 1) / FUNCTIONS_PER_PART;
    return pgo_put_parts(out, threads, parts, put_functions, (void *)profile);
}
