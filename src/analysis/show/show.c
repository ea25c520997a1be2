#include "analysis/show/show.h"

#include "analysis/show/printer.h"

pgo_show_kind pgo_show_kind_of(const pgo_encoded_profile *profile)
{
    unsigned contents = pgo_encoded_contents(profile);
    if (contents & 1U << PGO_CONTENT_SAMPLE)
        return PGO_SHOW_SAMPLES;
    if (contents & PGO_ONLY_MEMPROF_CONTENTS && !(contents & PGO_COUNTER_CONTENTS))
        return PGO_SHOW_MEMORY;
    return PGO_SHOW_COUNTERS;
}

bool pgo_show_check_format(pgo_show_kind kind, const pgo_show_options *options, pgo_failure *err)
{
    bool is_json = options->format == PGO_SHOW_JSON;
    if (options->format == PGO_SHOW_YAML && kind != PGO_SHOW_MEMORY)
        return pgo_fail(err, PGO_INVALID, "YAML output is not supported for %s profiles",
                        kind == PGO_SHOW_SAMPLES ? "sample" : "instr");
    if (is_json && kind == PGO_SHOW_MEMORY)
        return pgo_fail(err, PGO_INVALID, "JSON output is not supported for MemProf");
    if (is_json && kind == PGO_SHOW_COUNTERS && options->load.as_llvm)
        return pgo_fail(err, PGO_INVALID, "JSON output is not supported for instr profiles");
    return true;
}

pgo_show *pgo_show_open(pgo_encoded_profile *profile, pgo_show_kind kind,
                        const pgo_show_options *options, pgo_buffer *out)
{
    static const pgo_show_printer *const printers[] = {[PGO_SHOW_COUNTERS] = &pgo_counter_printer,
                                                       [PGO_SHOW_SAMPLES] = &pgo_sample_printer,
                                                       [PGO_SHOW_MEMORY] = &pgo_memory_printer};
    if (!pgo_show_check_format(kind, options, out->err))
        return NULL;
    pgo_show *show = PGO_NEW(pgo_show, 1, out->err);
    if (!show)
        return NULL;
    *show = (pgo_show){profile, options, out, printers[kind],
                       .listing = {&show->view, .demangle = options->demangle}};
    show->state = pgo_alloc(1, show->printer->state_size, out->err);
    if (show->state && show->printer->open(show))
        return show;
    pgo_show_close(show);
    return NULL;
}

const pgo_show_facts *pgo_show_facts_of(const pgo_show *show)
{
    return &show->facts;
}

/* LLVM's JSON has every function, whatever the options. */
static void put_json(pgo_show *show)
{
    const pgo_show_options *o = show->options;
    if (o->load.as_llvm && o->function) {
        pgo_failure_set(show->out->err, PGO_INVALID,
                        "the JSON format is supported only when all functions are to be printed; "
                        "'pgokit show' can choose some");
        return;
    }
    if (!show->printer->load_view(show))
        return;
    pgo_selection selection = {0};
    if (!o->load.as_llvm)
        selection = (pgo_selection){.name = o->function,
                                    .cutoff = o->value_cutoff,
                                    .is_below = o->list_below_cutoff,
                                    .is_covered = o->covered,
                                    .is_hot = o->hot_functions || (o->top && show->view.sample),
                                    .limit = o->top};
    const pgo_listing *listing = pgo_show_choose(show, selection);
    if (pgo_ok(show->out->err))
        pgo_put_functions_json(show->out, listing, !o->load.as_llvm);
}

/* The other listings are for programs to read, and stand alone. Only LLVM goes on after JSON. */
static bool has_summary(const pgo_show_options *o)
{
    if (o->format == PGO_SHOW_JSON)
        return o->load.as_llvm && !o->sections;
    return !o->as_text && !o->covered && !o->sections;
}

bool pgo_show_put(pgo_show *show)
{
    const pgo_show_options *o = show->options;
    if (o->format == PGO_SHOW_JSON && !o->sections) {
        put_json(show);
    } else {
        if (o->list_below_cutoff && !o->as_text)
            pgo_putf(show->out,
                     "The list of functions with the maximum counter less than %" PRIu64 ":\n",
                     o->value_cutoff);
        show->printer->put_functions(show);
    }
    if (pgo_ok(show->out->err) && has_summary(o) && show->printer->put_summary)
        show->printer->put_summary(show);
    return pgo_ok(show->out->err);
}

void pgo_show_close(pgo_show *show)
{
    if (!show)
        return;
    free(show->listing.functions.items);
    pgo_view_free(&show->view);
    if (show->state && show->printer->close)
        show->printer->close(show);
    free(show->state);
    free(show);
}
