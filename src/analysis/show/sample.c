/* The printer of sample profiles. Under LLVM's names it has only LLVM's dump of the functions; the
 * other listings are made from the view. */
#include "analysis/show/printer.h"
#include "analysis/show/sample_dump.h"
#include "analysis/wording.h"
#include "sample/list.h"

typedef struct state {
    pgo_sample_profile *profile;
    pgo_sample_file file;
} state;

static bool open_profile(pgo_show *show)
{
    state *s = show->state;
    pgo_failure *err = show->out->err;
    pgo_sample_read_options how = show->options->load.sample;
    how.sections_only = show->options->sections;
    s->profile = pgo_sample_new(NULL, err);
    if (!s->profile)
        return false;
    if (!pgo_sample_read(&show->profile->source, &how, s->profile, &s->file, err)) {
        pgo_failure_in(err, show->profile->label);
        return false;
    }
    pgo_sample_tidy_symbols(s->profile);
    show->facts = (pgo_show_facts){.has_summary = s->file.has_summary,
                                   .has_symbols = s->profile->symbols.count != 0,
                                   .has_sections = s->file.format == PGO_SAMPLE_EXTENDED,
                                   .traits = s->profile->traits};
    return true;
}

static bool load_view(pgo_show *show)
{
    state *s = show->state;
    pgo_failure *err = show->out->err;
    return pgo_sample_ensure_summary(s->profile, show->options->grouping, &s->file, err) &&
           pgo_view_sample(&show->view, s->profile, &s->file.summary, err);
}

/* The chosen functions are in the order of the view, so one pass finds the others. */
static void put_as_text(pgo_show *show)
{
    const state *s = show->state;
    pgo_view_list chosen =
        pgo_show_choose(show, (pgo_selection){show->options->function})->functions;
    for (size_t i = 0, next = 0; i < show->view.functions.count; i++) {
        const pgo_view_function *function = &show->view.functions.items[i];
        if (next < chosen.count && chosen.items[next] == function)
            next++;
        else
            pgo_sample_drop((pgo_sample_context *)function->context);
    }
    pgo_sample_write(s->profile, &(pgo_sample_write_options){PGO_SAMPLE_TEXT}, show->out);
}

static bool lists_details(const pgo_show_options *o)
{
    return !o->load.as_llvm && (o->all_functions || o->function || o->counts || o->call_targets);
}

static bool asks_for_summary(const pgo_show_options *o)
{
    return o->top || o->hot_functions || o->detailed_summary || o->value_cutoff;
}

static void put_functions(pgo_show *show)
{
    const state *s = show->state;
    const pgo_show_options *o = show->options;
    pgo_buffer *out = show->out;
    if (o->sections) {
        if (show->facts.has_sections)
            pgo_sample_dump_sections(&s->file, out);
        return;
    }
    if (!load_view(show))
        return;
    if (o->as_text) {
        put_as_text(show);
    } else if (o->covered) {
        pgo_put_function_names(out, pgo_show_choose(show, (pgo_selection){.is_covered = true}),
                               false);
    } else if (o->list_below_cutoff) {
        pgo_selection below = {.cutoff = o->value_cutoff, .is_below = true};
        pgo_put_function_names(out, pgo_show_choose(show, below), true);
    } else if (lists_details(o)) {
        const pgo_listing *listing =
            pgo_show_choose(show, (pgo_selection){o->function, .cutoff = o->value_cutoff});
        pgo_put_function_details(out, listing, o->counts, o->call_targets);
        pgo_putf(out, "Functions shown: %zu\n", listing->functions.count);
    } else if (o->function) {
        pgo_sample_dump_function(s->profile, pgo_str_of(o->function), o->demangle, out);
    } else if (o->load.as_llvm || !asks_for_summary(o)) {
        pgo_sample_dump(s->profile, o->demangle, out);
    }
}

static void put_distribution(pgo_show *show)
{
    const state *s = show->state;
    const pgo_show_options *o = show->options;
    pgo_failure *err = show->out->err;
    pgo_sample_summary own = {0};
    const pgo_sample_summary *summary = o->cutoff_count ? &own : &s->file.summary;
    pgo_sample_contexts list = {0};
    if (o->cutoff_count && pgo_sample_list(s->profile, &list, err))
        pgo_sample_summarize_list(s->profile, &list, o->grouping, o->cutoffs, o->cutoff_count, &own,
                                  err);
    pgo_put_cutoffs(show->out, summary->entries.items, summary->entries.count, summary->counts);
    free(own.entries.items);
    free(list.items);
}

static void put_provenance(const pgo_provenance *provenance, pgo_buffer *out)
{
    for (size_t i = 0; i < provenance->count; i++) {
        const pgo_provenance_entry *entry = &provenance->items[i];
        pgo_put(out, entry->is_binary ? "Binary: " : "Source: ");
        pgo_put_printable(out, pgo_str_of(entry->name));
        if (entry->is_binary)
            pgo_putf(out, ", %s, %" PRIu64 " samples used",
                     pgo_describe_fingerprint(&entry->fingerprint).text, entry->samples);
        else if (entry->recordings)
            pgo_putf(out, ", %" PRIu64 " samples in %s", entry->samples,
                     pgo_amount((double)entry->recordings, "recording").text);
        if (entry->nanoseconds)
            pgo_putf(out, ", %.2f s", (double)entry->nanoseconds * 1e-9);
        pgo_put_char(out, '\n');
    }
}

static void put_summary(pgo_show *show)
{
    const state *s = show->state;
    const pgo_show_options *o = show->options;
    pgo_buffer *out = show->out;
    if (!o->load.as_llvm && !o->symbol_list && !o->list_below_cutoff)
        put_provenance(&s->profile->provenance, out);
    if (o->symbol_list)
        pgo_sample_dump_symbols(s->profile, o->demangle, out);
    if (lists_details(o) || o->value_cutoff || o->detailed_summary)
        pgo_sample_dump_totals(&s->file.summary, out);
    pgo_selection above = {.cutoff = o->value_cutoff};
    if (o->value_cutoff) {
        size_t count = pgo_show_choose(show, above)->functions.count;
        pgo_put_cutoff_counts(out, o->value_cutoff, show->view.functions.count - count, count);
    }
    if (o->detailed_summary)
        put_distribution(show);
    if (o->top || o->hot_functions) {
        above.is_hot = true;
        above.limit = o->top;
        pgo_put_hot_table(out, pgo_show_choose(show, above));
    }
}

static void close_profile(pgo_show *show)
{
    state *s = show->state;
    pgo_sample_file_free(&s->file);
    pgo_sample_free(s->profile);
}

const pgo_show_printer pgo_sample_printer = {sizeof(state), open_profile, load_view,
                                             put_functions, put_summary,  close_profile};
