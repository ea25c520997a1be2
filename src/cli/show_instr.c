/* `show` for instrumented profiles. */
#include "cli/show.h"

#include "cli/switches.h"
#include "instr/reader.h"
#include "merge/instr/sum.h"

static void show_json(const cli_show *show)
{
    pgo_failure *err = show->out->err;
    pgo_input input = {.path = (char *)show->path,
                       .weight = 1,
                       .stream = show->source->is_file ? NULL : show->source};
    pgo_instr_profile *profile =
        pgo_instr_load(&input, show->view.sharing, show->args->observer, err);
    pgo_view view = {0};
    if (profile && pgo_view_instr(&view, profile, show->view.context_sensitive, 0, err))
        cli_show_json(show, &view);
    pgo_view_free(&view);
    pgo_instr_profile_free(profile);
}

/* Only warnings, because LLVM's output for these lines is promised under both names. */
static void warn_of_idle_switches(const cli_show *show)
{
    static const char *const details[] = {"counts", "ic-targets", "memop-sizes", "show-vtables",
                                          "text"};
    const pgo_instr_show_options *v = &show->view;
    for (size_t i = 0; i < PGO_COUNT(details); i++)
        if (!v->all_functions && !v->function && cli_given(show->args, details[i]))
            pgo_warn(show->args->observer,
                     "--%s has no effect: it needs --all-functions or --function", details[i]);
}

void cli_show_instr(const cli_show *show)
{
    const cli_args *args = show->args;
    pgo_failure *err = show->out->err;
    const pgo_instr_show_options *v = &show->view;
    bool prints_names = v->all_functions || v->function || v->covered || v->list_below_cutoff ||
                        v->top || v->hot_functions || v->traces;
    if (show->format == CLI_SHOW_YAML || (show->format == CLI_SHOW_JSON && args->as_llvm)) {
        pgo_failure_set(err, PGO_INVALID, "%s output is not supported for instr profiles",
                        show->format == CLI_SHOW_JSON ? "JSON" : "YAML");
        return;
    }
    if (!cli_check_show_switches(show, err) ||
        !cli_reject(args, "show-prof-sym-list", "only sample profiles have one", err) ||
        !cli_reject_if(args, v->context_sensitive && pgo_instr_is_front_end(show->source),
                       CLI_NAMES("showcs"), "front-end profiles have no context-sensitive records",
                       err))
        return;
    if (show->format == CLI_SHOW_JSON) {
        show_json(show);
    } else if (prints_names || cli_reject(args, "demangle", "no names are printed", err)) {
        warn_of_idle_switches(show);
        pgo_instr_show(show->source, show->path, v, show->out);
    }
    if (err->status == PGO_UNRECOGNIZED && args->as_llvm)
        pgo_failure_append(err, "\nPerhaps you forgot to use the --sample or --memory option?");
}
