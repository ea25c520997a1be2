#include "cli/show_checks.h"

#include "cli/memprof_options.h"
#include "cli/sample_options.h"
#include "cli/switches.h"

/* Each of the special listings leaves the switches of the others nothing to do. */
static void check_listing(const cli_args *args, const pgo_show_options *o, pgo_failure *err)
{
    const char *const *summary =
        CLI_NAMES("detailed-summary", "detailed-summary-cutoffs", "binary-ids", "profile-version",
                  "temporal-profile-traces", "show-prof-sym-list");
    const char *const *details = CLI_NAMES("function", "counts", "ic-targets", "memop-sizes",
                                           "show-vtables", "topn", "hot-func-list");
    if (!o->value_cutoff)
        cli_reject(args, "list-below-cutoff", "it needs --value-cutoff", err);
    if (o->format == PGO_SHOW_JSON) {
        const char *why = "JSON lists only functions";
        cli_reject_all(args, summary, why, err);
        cli_reject_all(args, CLI_NAMES("text", "memop-sizes", "show-vtables"), why, err);
    } else if (o->as_text) {
        const char *why = "--text prints only a profile";
        cli_reject_all(args, summary, why, err);
        cli_reject_all(args,
                       CLI_NAMES("topn", "hot-func-list", "value-cutoff", "list-below-cutoff",
                                 "covered", "demangle"),
                       why, err);
    } else if (o->covered) {
        const char *why = "--covered prints only the names of all that ran";
        cli_reject_all(args, summary, why, err);
        cli_reject_all(args, details, why, err);
        cli_reject_all(args, CLI_NAMES("value-cutoff", "list-below-cutoff"), why, err);
    } else if (o->list_below_cutoff) {
        cli_reject_all(args, details, "--list-below-cutoff prints only the names of all below it",
                       err);
    }
}

/* Only warnings, because LLVM's output for these lines is promised under both names. */
static void warn_of_idle_details(const cli_args *args)
{
    static const char *const details[] = {"counts", "ic-targets", "memop-sizes", "show-vtables",
                                          "text"};
    for (size_t i = 0; i < PGO_COUNT(details); i++)
        if (cli_given(args, details[i]))
            pgo_warn(args->observer, "--%s has no effect: it needs --all-functions or --function",
                     details[i]);
}

static void check_for_counters(const cli_args *args, const pgo_show_options *o, pgo_failure *err)
{
    check_listing(args, o, err);
    cli_reject(args, "show-prof-sym-list", "only sample profiles have one", err);
    if (o->format == PGO_SHOW_JSON || o->all_functions || o->function)
        return;
    if (!o->covered && !o->list_below_cutoff && !o->top && !o->hot_functions && !o->traces)
        cli_reject(args, "demangle", "no names are printed", err);
    if (pgo_ok(err))
        warn_of_idle_details(args);
}

static void turn_off_listings(pgo_show_options *o)
{
    o->as_text = o->covered = o->list_below_cutoff = false;
    o->value_cutoff = o->cutoff_count = 0;
}

static void check_for_samples(const cli_args *args, pgo_show_options *o, pgo_failure *err)
{
    if (o->sections) {
        cli_reject_others(args, CLI_NAMES("output", "sample", "show-sec-info-only"),
                          "--show-sec-info-only prints only the sections", err);
    } else {
        if (!o->symbol_list)
            cli_reject(args, "profile-symbol-list-cutoff", "it needs --show-prof-sym-list", err);
        if (args->as_llvm)
            cli_reject_all(args,
                           CLI_NAMES("counts", "ic-targets", "text", "value-cutoff",
                                     "list-below-cutoff", "covered", "detailed-summary-cutoffs"),
                           "only 'pgokit show' applies it to sample profiles", err);
        else
            check_listing(args, o, err);
    }
    if (args->as_llvm)
        turn_off_listings(o);
}

static void check_summary(const cli_args *args, pgo_show_kind kind, pgo_show_options *o,
                          pgo_failure *err)
{
    if (!o->detailed_summary)
        cli_reject(args, "detailed-summary-cutoffs", "it needs --detailed-summary", err);
    if (kind == PGO_SHOW_COUNTERS && (!o->hot_functions || o->format != PGO_SHOW_TEXT))
        cli_reject_all(args, CLI_NAMES("profile-summary-cutoff-hot", "profile-summary-hot-count"),
                       "it needs --hot-func-list, without --json", err);
    cli_threshold(args, "profile-summary-cutoff-hot", "profile-summary-hot-count", &o->hot, err);
}

bool cli_check_show_options(const cli_args *args, pgo_show_kind kind, pgo_show_options *o,
                            pgo_failure *err)
{
    if (kind != PGO_SHOW_SAMPLES)
        o->sections = false;
    if (kind == PGO_SHOW_MEMORY) {
        turn_off_listings(o);
        return cli_reject(args, "show-prof-sym-list", "only sample profiles have one", err);
    }
    if (o->function && !*o->function)
        o->function = NULL;
    if (o->function && o->all_functions) {
        pgo_warn(args->observer, "-function argument ignored: showing all functions");
        o->function = NULL;
    }
    check_summary(args, kind, o, err);
    if (!pgo_ok(err) || !pgo_show_check_format(kind, o, err))
        return false;
    if (kind == PGO_SHOW_SAMPLES)
        check_for_samples(args, o, err);
    else
        check_for_counters(args, o, err);
    return pgo_ok(err);
}

static void check_sections(const cli_args *args, const pgo_show_facts *facts, pgo_failure *err)
{
    if (facts->has_sections)
        return;
    if (args->as_llvm)
        pgo_warn(args->observer, "-show-sec-info-only is only supported for sample profile in "
                                 "extbinary format and is ignored for other formats.");
    else
        cli_reject(args, "show-sec-info-only", "only extended binary has sections", err);
}

bool cli_check_show_facts(const cli_args *args, pgo_show_kind kind, const pgo_show_options *o,
                          const pgo_show_facts *facts, pgo_failure *err)
{
    const char *no_summary = facts->has_summary ? "the profile has a summary of its own" : NULL;
    if (kind == PGO_SHOW_MEMORY) {
        cli_check_memprof_input(args, facts->has_raw_memprof, no_summary, err);
    } else if (kind == PGO_SHOW_COUNTERS) {
        if (facts->is_front_end)
            cli_reject(args, "showcs", "front-end profiles have no context-sensitive records", err);
    } else if (o->sections) {
        check_sections(args, facts, err);
    } else {
        if (!facts->has_symbols)
            cli_reject(args, "show-prof-sym-list", "this profile has no list of symbols", err);
        cli_check_sample_input(args, facts->traits, false, err);
        if (no_summary && facts->traits.has_contexts)
            cli_reject(args, "profile-summary-contextless", no_summary, err);
    }
    return pgo_ok(err);
}
