/* `show` for sample profiles. */
#include "analysis/show/sample_dump.h"
#include "cli/sample_options.h"
#include "cli/show.h"
#include "cli/switches.h"
#include "sample/list.h"
#include "sample/write.h"

typedef struct shown {
    cli_show show;
    pgo_sample_profile *profile;
    pgo_sample_file file;
    pgo_view view;
    pgo_listing listing;
} shown;

static const pgo_listing *choose(shown *s, pgo_selection selection)
{
    selection.demangle = s->show.view.demangle;
    s->listing.functions.count = 0;
    pgo_view_select(&s->view, &selection, &s->listing.functions, s->show.out->err);
    return &s->listing;
}

static void put_as_text(shown *s)
{
    pgo_view_list chosen = choose(s, (pgo_selection){s->show.view.function})->functions;
    for (size_t i = 0, next = 0; i < s->view.functions.count; i++) {
        const pgo_view_function *function = &s->view.functions.items[i];
        if (next < chosen.count && chosen.items[next] == function)
            next++;
        else
            pgo_sample_drop((pgo_sample_context *)function->context);
    }
    pgo_sample_write(s->profile, &(pgo_sample_write_options){PGO_SAMPLE_TEXT}, s->show.out);
}

static void put_distribution(shown *s)
{
    const pgo_instr_show_options *v = &s->show.view;
    pgo_failure *err = s->show.out->err;
    pgo_sample_summary own = {0}, *summary = v->cutoff_count ? &own : &s->file.summary;
    pgo_sample_contexts list = {0};
    if (v->cutoff_count && pgo_sample_list(s->profile, &list, err))
        pgo_sample_summarize_list(s->profile, &list, cli_sample_grouping(s->show.args), v->cutoffs,
                                  v->cutoff_count, &own, err);
    pgo_put_cutoffs(s->show.out, summary->entries.items, summary->entries.count, summary->counts);
    free(own.entries.items);
    free(list.items);
}

/* The parts that follow the functions, each if it was asked for. */
static void put_rest(shown *s, bool with_totals)
{
    const pgo_instr_show_options *v = &s->show.view;
    pgo_buffer *out = s->show.out;
    if (s->show.symbol_list)
        pgo_sample_dump_symbols(s->profile, v->demangle, out);
    if (with_totals || v->detailed_summary)
        pgo_sample_dump_totals(&s->file.summary, out);
    if (v->value_cutoff) {
        size_t above = choose(s, (pgo_selection){.cutoff = v->value_cutoff})->functions.count;
        pgo_putf(out,
                 "Number of functions with maximum count (< %" PRIu64 "): %zu\n"
                 "Number of functions with maximum count (>= %" PRIu64 "): %zu\n",
                 v->value_cutoff, s->view.functions.count - above, v->value_cutoff, above);
    }
    if (v->detailed_summary)
        put_distribution(s);
    if (v->top || v->hot_functions)
        pgo_put_hot_table(
            out,
            choose(s, (pgo_selection){.cutoff = v->value_cutoff, .is_hot = true, .most = v->top}));
}

static void put_as_pgokit(shown *s)
{
    const pgo_instr_show_options *v = &s->show.view;
    pgo_buffer *out = s->show.out;
    bool lists = v->all_functions || v->function || v->counts || v->call_targets;
    if (s->show.format == CLI_SHOW_JSON) {
        cli_show_json(&s->show, &s->view);
    } else if (v->as_text) {
        put_as_text(s);
    } else if (v->covered) {
        pgo_put_function_names(out, choose(s, (pgo_selection){.is_covered = true}), false);
    } else if (v->list_below_cutoff) {
        pgo_putf(out, "The list of functions with the maximum counter less than %" PRIu64 ":\n",
                 v->value_cutoff);
        pgo_put_function_names(
            out, choose(s, (pgo_selection){.cutoff = v->value_cutoff, .is_below = true}), true);
        put_rest(s, true);
    } else if (lists) {
        pgo_put_function_details(out,
                                 choose(s, (pgo_selection){v->function, .cutoff = v->value_cutoff}),
                                 v->counts, v->call_targets);
        pgo_putf(out, "Functions shown: %zu\n", s->listing.functions.count);
        put_rest(s, true);
    } else {
        if (!v->top && !v->hot_functions && !v->detailed_summary && !v->value_cutoff)
            pgo_sample_dump(s->profile, v->demangle, out);
        put_rest(s, v->value_cutoff);
    }
}

static void put_as_llvm(shown *s)
{
    const pgo_instr_show_options *v = &s->show.view;
    pgo_buffer *out = s->show.out;
    if (s->show.format == CLI_SHOW_JSON && v->function)
        pgo_failure_set(out->err, PGO_INVALID,
                        "the JSON format is supported only when all functions are to be printed; "
                        "'pgokit show' can choose some");
    else if (s->show.format == CLI_SHOW_JSON)
        pgo_put_functions_json(out, choose(s, (pgo_selection){0}), false);
    else if (v->function)
        pgo_sample_dump_function(s->profile, pgo_str_of(v->function), v->demangle, out);
    else
        pgo_sample_dump(s->profile, v->demangle, out);
    if (pgo_ok(out->err))
        put_rest(s, false);
}

static bool check_switches(cli_show *show, pgo_failure *err)
{
    const cli_args *args = show->args;
    if (show->format == CLI_SHOW_YAML)
        return pgo_fail(err, PGO_INVALID, "YAML output is not supported for sample profiles");
    if (show->sections)
        return cli_reject_others(args, CLI_NAMES("output", "sample", "show-sec-info-only"),
                                 "--show-sec-info-only prints only the sections", err);
    if (!cli_reject_if(args, !show->symbol_list, CLI_NAMES("profile-symbol-list-cutoff"),
                       "it needs --show-prof-sym-list", err))
        return false;
    if (!args->as_llvm)
        return cli_check_show_switches(show, err);
    show->view.value_cutoff = show->view.cutoff_count = 0;
    return cli_reject_if(args, true,
                         CLI_NAMES("counts", "ic-targets", "text", "value-cutoff",
                                   "list-below-cutoff", "covered", "detailed-summary-cutoffs"),
                         "only 'pgokit show' applies it to sample profiles", err);
}

static void put_sections(const shown *s)
{
    const cli_args *args = s->show.args;
    if (s->file.format == PGO_SAMPLE_EXTENDED)
        pgo_sample_dump_sections(&s->file, s->show.out);
    else if (args->as_llvm)
        pgo_warn(args->observer, "-show-sec-info-only is only supported for sample profile in "
                                 "extbinary format and is ignored for other formats.");
    else
        cli_reject(args, "show-sec-info-only", "only extended binary has sections",
                   s->show.out->err);
}

static void put_profile(shown *s, pgo_failure *err)
{
    const cli_args *args = s->show.args;
    pgo_sample_tidy_symbols(s->profile);
    s->listing = (pgo_listing){&s->view, .demangle = s->show.view.demangle};
    if (cli_reject_if(args, !s->profile->symbols.count, CLI_NAMES("show-prof-sym-list"),
                      "this profile has no list of symbols", err) &&
        cli_check_sample_input(args, s->profile->traits, false, err) &&
        cli_reject_if(args, s->file.has_summary && s->profile->traits.has_contexts,
                      CLI_NAMES("profile-summary-contextless"),
                      "the profile has a summary of its own", err) &&
        pgo_sample_ensure_summary(s->profile, cli_sample_grouping(args), &s->file, err) &&
        pgo_view_sample(&s->view, s->profile, &s->file.summary, err))
        (args->as_llvm ? put_as_llvm : put_as_pgokit)(s);
}

void cli_show_sample(const cli_show *show)
{
    pgo_failure *err = show->out->err;
    shown s = {*show};
    pgo_sample_read_options options = cli_sample_read_options(show->args);
    options.sections_only = show->sections;
    if (!check_switches(&s.show, err) || !(s.profile = pgo_sample_new(NULL, err)))
        return;
    if (!pgo_sample_read(show->source, &options, s.profile, &s.file, err))
        pgo_failure_in(err, show->path);
    else if (show->sections)
        put_sections(&s);
    else
        put_profile(&s, err);
    free(s.listing.functions.items);
    pgo_view_free(&s.view);
    pgo_sample_file_free(&s.file);
    pgo_sample_free(s.profile);
}
