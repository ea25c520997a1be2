/* Finding the layout of a raw module, or building it from its records or its executable. */
#include "instr/merge/engine.h"

#include "instr/malformed.h"

typedef struct builder {
    pgo_merge_worker *worker;
    pgo_layout *layout;
} builder;

static bool add_record(void *context, const pgo_raw_record *record, pgo_error *err)
{
    builder *b = context;
    return pgo_layout_add(b->layout, &b->worker->maker, record, err);
}

static bool build_layout(pgo_merge_worker *w, pgo_layout *layout, pgo_digest expected,
                         pgo_error *err)
{
    pgo_digest digest;
    if (!pgo_raw_module_scan(&w->module, add_record, &(builder){w, layout}, &digest, err))
        return false;
    return pgo_digest_equal(digest, expected) ||
           pgo_fail(err, PGO_MALFORMED,
                    "the file changed while it was read; wait for the program that writes it");
}

static const pgo_correlated_functions *correlate(pgo_merge_worker *w, pgo_str build_id,
                                                 pgo_error *err)
{
    const pgo_raw_header *header = &w->module.header;
    if (!w->merge->options->correlator) {
        pgo_error_set(err, PGO_INVALID,
                      "debug info/binary for correlation is required: the profile has counters but "
                      "no records; give %s=PROGRAM",
                      header->flags & PGO_FLAG_DEBUG_CORRELATED ? "--debug-info" : "--binary-file");
        return NULL;
    }
    w->traits.is_correlated = true;
    return pgo_correlator_find(w->merge->options->correlator, build_id, header->counters.size, err);
}

static bool build_correlated_layout(pgo_merge_worker *w, pgo_layout *layout,
                                    const pgo_correlated_functions *functions, unsigned skew,
                                    pgo_error *err)
{
    for (size_t i = 0; i < functions->count; i++) {
        const pgo_correlated_function *f = &functions->items[i];
        if (f->name.size == 0)
            return pgo_malformed(err,
                                 "symbol name is empty in record %zu of the executable, "
                                 "which is damaged",
                                 i);
        pgo_raw_record record = {
            .name = pgo_names_add(w->merge->profile->names, f->md5, f->name, &w->maker.arena, err),
            .hash = f->hash,
            .shape = {.counters = f->counter_count, .bitmap_bytes = f->bitmap_size}};
        if (!record.name ||
            !pgo_raw_place_record(&w->module.header, (int64_t)(f->counters_offset - skew),
                                  (int64_t)f->bitmap_offset, &record, err) ||
            !pgo_layout_add(layout, &w->maker, &record, err)) {
            pgo_error_append(err, " (function %.*s); is the executable from the same build?",
                             PGO_STR_ARG(f->name));
            return false;
        }
    }
    return true;
}

pgo_layout *pgo_module_layout(pgo_merge_worker *w, pgo_str build_id, pgo_error *err)
{
    pgo_instr_merge *merge = w->merge;
    const pgo_correlated_functions *functions = NULL;
    pgo_digest records;
    unsigned skew = 0;
    if (!pgo_raw_module_scan(&w->module, NULL, NULL, &records, err))
        return NULL;
    if (pgo_raw_needs_correlation(&w->module.header)) {
        if (!(functions = correlate(w, build_id, err)))
            return NULL;
        records.low = (uintptr_t)functions;
        if (functions->count)
            skew = pgo_raw_align_counters(&w->module.header, functions->items[0].counters_offset);
    }
    pgo_layout *layout =
        pgo_layout_acquire(&merge->layouts, merge->chunks.kernels, &w->module.header, records,
                           pgo_name_section_digest(&w->module.names), err);
    if (!layout || layout->is_ready)
        return layout;
    bool is_built = functions ? build_correlated_layout(w, layout, functions, skew, err)
                              : build_layout(w, layout, records, err);
    if (is_built && pgo_layout_publish(&merge->layouts, layout, err))
        return layout;
    pgo_layout_release(&merge->layouts, layout);
    return NULL;
}
