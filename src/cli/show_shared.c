/* What the switches of `show` mean, whatever the kind of profile. */
#include "cli/show.h"
#include "cli/switches.h"

bool cli_check_show_switches(const cli_show *show, pgo_failure *err)
{
    const cli_args *args = show->args;
    const pgo_instr_show_options *v = &show->view;
    const char *const *after_summary =
        CLI_NAMES("detailed-summary", "detailed-summary-cutoffs", "binary-ids", "profile-version",
                  "temporal-profile-traces", "show-prof-sym-list");
    const char *const *details = CLI_NAMES("function", "counts", "ic-targets", "memop-sizes",
                                           "show-vtables", "topn", "hot-func-list");
    static const char text[] = "--text prints only a profile", json[] = "JSON lists only functions";
    static const char covered[] = "--covered prints only the names of all that ran";
    if (!cli_reject_if(args, !v->value_cutoff, CLI_NAMES("list-below-cutoff"),
                       "it needs --value-cutoff", err))
        return false;
    if (show->format == CLI_SHOW_JSON)
        return cli_reject_if(args, true, after_summary, json, err) &&
               cli_reject_if(args, true, CLI_NAMES("text", "memop-sizes", "show-vtables"), json,
                             err);
    if (v->as_text)
        return cli_reject_if(args, true, after_summary, text, err) &&
               cli_reject_if(args, true,
                             CLI_NAMES("topn", "hot-func-list", "value-cutoff", "list-below-cutoff",
                                       "covered", "demangle"),
                             text, err);
    if (v->covered)
        return cli_reject_if(args, true, after_summary, covered, err) &&
               cli_reject_if(args, true, details, covered, err) &&
               cli_reject_if(args, true, CLI_NAMES("value-cutoff", "list-below-cutoff"), covered,
                             err);
    return cli_reject_if(args, v->list_below_cutoff, details,
                         "--list-below-cutoff prints only the names of all below it", err);
}

void cli_show_json(const cli_show *show, const pgo_view *view)
{
    const pgo_instr_show_options *v = &show->view;
    pgo_selection selection = {.name = v->function,
                               .demangle = v->demangle,
                               .cutoff = v->value_cutoff,
                               .is_below = v->list_below_cutoff,
                               .is_covered = v->covered,
                               .is_hot = v->hot_functions || (v->top && view->sample),
                               .most = v->top};
    pgo_listing listing = {view, .demangle = v->demangle};
    if (pgo_view_select(view, &selection, &listing.functions, show->out->err))
        pgo_put_functions_json(show->out, &listing, !show->args->as_llvm);
    free(listing.functions.items);
}
