/* `show --memory` of a raw file, as LLVM prints it: with the names of functions and the histograms,
 * which the model does not keep. */
#include "memprof/raw/symbolize.h"

typedef struct view {
    const pgo_raw_heap *raw;
    const pgo_memprof *profile;
    const pgo_memprof_program *program;
    PGO_VEC(const pgo_raw_heap_context *) contexts; /* by the number of their statistics */
    pgo_buffer *out;
} view;

static void put_number(pgo_buffer *out, const char *before, uint64_t value)
{
    pgo_put(out, before);
    pgo_put_decimal(out, value);
    pgo_put_char(out, '\n');
}

static void put_frames(const view *v, uint32_t stack, const char *before_each)
{
    for (; stack != PGO_EMPTY_STACK; stack = v->profile->stacks.items[stack].caller) {
        const pgo_heap_frame *frame = pgo_memprof_top(v->profile, stack);
        pgo_put(v->out, before_each);
        put_number(v->out, "      -\n        Function: ", frame->function);
        pgo_put(v->out, "        SymbolName: ");
        pgo_put_str(v->out, pgo_memprof_program_name(v->program, frame->function));
        put_number(v->out, "\n        LineOffset: ", frame->line);
        put_number(v->out, "        Column: ", frame->column);
        put_number(v->out, "        Inline: ", frame->is_inlined);
    }
}

static void put_context(const view *v, const pgo_raw_heap_context *context)
{
    pgo_put(v->out, "    -\n      Callstack:\n");
    put_frames(v, context->stack, "");
    pgo_put(v->out, "      MemInfoBlock:\n");
    /* LLVM 22 shows all fields of the versions that it reads; the others are as in their day. */
    unsigned count = v->raw->has_build_ids ? PGO_HEAP_FIELDS : v->raw->field_count;
    for (unsigned field = 0; field < count; field++) {
        pgo_put(v->out, "        ");
        pgo_put(v->out, pgo_heap_fields[field].name);
        put_number(v->out, ": ", pgo_heap_get(&context->stats, field));
    }
    for (size_t i = 0; i < context->histogram.count; i++) {
        pgo_put(v->out, i ? " " : "        AccessHistogramValues: ");
        pgo_put_decimal(v->out, context->histogram.items[i]);
    }
    if (context->histogram.count)
        pgo_put(v->out, "\n");
}

static void put_record(const view *v, const pgo_heap_record *record)
{
    put_number(v->out, "  -\n    FunctionGUID: ", record->function);
    if (record->sites.count)
        pgo_put(v->out, "    AllocSites:\n");
    for (size_t i = 0; i < record->sites.count; i++)
        put_context(v, v->contexts.items[record->sites.items[i].stats]);
    if (record->calls.count)
        pgo_put(v->out, "    CallSites:\n");
    for (size_t i = 0; i < record->calls.count; i++)
        put_frames(v, record->calls.items[i].stack, "    -\n");
}

static void put_overview(const view *v)
{
    size_t sites = 0, allocating = 0;
    for (size_t i = 0; i < v->profile->records.count; i++) {
        sites += v->profile->records.items[i].sites.count;
        allocating += v->profile->records.items[i].sites.count > 0;
    }
    put_number(v->out, "MemprofProfile:\n  Summary:\n    Version: ", v->raw->version);
    put_number(v->out, "    NumSegments: ", v->raw->segments.count);
    put_number(v->out, "    NumMibInfo: ", sites);
    put_number(v->out, "    NumAllocFunctions: ", allocating);
    put_number(v->out, "    NumStackOffsets: ", v->raw->known_stacks);
    pgo_put(v->out, "  Segments:\n");
    for (size_t i = 0; i < v->raw->segments.count; i++) {
        const pgo_raw_heap_segment *segment = &v->raw->segments.items[i];
        pgo_put(v->out, "  -\n    BuildId: ");
        pgo_put_segment_build_id(v->out, segment);
        pgo_putf(v->out,
                 "\n    Start: 0x%" PRIX64 "\n    End: 0x%" PRIX64 "\n    Offset: 0x%" PRIX64 "\n",
                 segment->start, segment->end, segment->offset);
    }
}

static void put_profile(view *v, const pgo_memprof_thresholds *thresholds)
{
    pgo_failure *err = v->out->err;
    for (size_t i = 0; i < v->raw->contexts.count; i++)
        if (v->raw->contexts.items[i].stack != PGO_EMPTY_STACK &&
            !PGO_PUSH(&v->contexts, err, &v->raw->contexts.items[i]))
            return;
    pgo_heap_summary summary = pgo_memprof_summarize(v->profile, thresholds, false, err);
    pgo_put_heap_summary(v->out, &summary);
    put_overview(v);
    pgo_put(v->out, "  Records:\n");
    for (size_t i = 0; i < v->profile->records.count && pgo_ok(err); i++)
        put_record(v, &v->profile->records.items[i]);
}

bool pgo_memprof_show_raw(pgo_str file, pgo_memprof_program *program,
                          const pgo_memprof_thresholds *thresholds, pgo_buffer *out)
{
    pgo_raw_heap raw = {.wants_histograms = true};
    pgo_memprof *profile = NULL;
    if (pgo_raw_heap_parse(&raw, file, out->err))
        profile = pgo_raw_heap_symbolize(&raw, program, out->err);
    view v = {&raw, profile, program, .out = out};
    if (profile)
        put_profile(&v, thresholds);
    free(v.contexts.items);
    pgo_memprof_free(profile);
    pgo_raw_heap_free(&raw);
    return pgo_ok(out->err);
}
