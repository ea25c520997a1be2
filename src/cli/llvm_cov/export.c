/* llvm-cov export: JSON or an lcov tracefile. */
#include "cli/llvm_cov/session.h"

#include "coverage/export/export.h"
#include "instr/release.h"

typedef struct settings {
    pgo_cov_export_options export;
    bool unifies;
} settings;

static const cli_option options[] = {
    {"skip-functions", CLI_FLAG, offsetof(settings, export.skips_functions), NULL,
     "Leave out the list of functions"},
    {"skip-expansions", CLI_FLAG, offsetof(settings, export.skips_expansions), NULL,
     "JSON: leave out the expansions of macros"},
    {"skip-branches", CLI_FLAG, offsetof(settings, export.skips_branches), NULL,
     "lcov: leave out the branches"},
    {"unify-instantiations", CLI_FLAG, offsetof(settings, unifies), NULL,
     "lcov: add up the branches of instantiations (true)"},
    {0},
};

static const cli_group group = {"Options of export", options, sizeof(settings),
                                &(settings){.unifies = true}};

/* From the environment, else a name such as llvm-cov-19, else the inputs. */
static unsigned choose_release(const cli_cov_session *session, pgo_failure *err)
{
    const char *variable = getenv("PGOKIT_FOR"), *program = session->args->program;
    const char *suffix = strstr(program, "llvm-cov-");
    const pgo_release *release = NULL;
    if (variable && *variable) {
        release = pgo_release_named(variable, err);
        pgo_failure_at(err, "PGOKIT_FOR");
    } else if (suffix && strspn(suffix += strlen("llvm-cov-"), "0123456789")) {
        release = pgo_release_named(suffix, err);
        pgo_failure_at(err, "%s", program);
    }
    return release ? release->number : pgo_llvm_release_of(&session->loaded);
}

static bool export(cli_cov_session *session, pgo_failure *err)
{
    const settings *s = cli_settings(session->args, &group);
    const cli_cov_settings *common = session->settings;
    if (common->format == CLI_COV_HTML)
        return pgo_fail(err, PGO_INVALID,
                        "coverage data can only be exported as textual JSON or an lcov tracefile.");
    pgo_cov_export_options how = s->export;
    how.only_totals = common->only_totals;
    how.keeps_instances_apart = !s->unifies;
    how.threads = common->threads;
    if (!cli_cov_load(session, !how.only_totals && !how.skips_functions, err))
        return false;
    if (!cli_cov_default_to_all_files(session, err) || !cli_cov_set_totals(session, NULL, err))
        return false;
    pgo_buffer *out = &session->output.buffer;
    if (common->format == CLI_COV_LCOV)
        return pgo_cov_put_lcov(out, &session->files, &how);
    how.release = choose_release(session, err);
    return pgo_ok(err) && pgo_cov_put_json(out, &session->loaded.coverage, &session->files, &how);
}

static int run(const cli_args *args, pgo_failure *err)
{
    cli_cov_session session = {0};
    if (cli_cov_start(&session, args, err))
        export(&session, err);
    return cli_cov_finish(&session);
}

const cli_command cli_cov_export_command = {
    .name = "export",
    .summary = "Write the coverage as JSON or as an lcov tracefile.",
    .operands = CLI_COV_OPERANDS,
    .example = "./app -instr-profile=app.profdata -format=lcov",
    .groups = (const cli_group *const[]){&group, &cli_cov_group, NULL},
    .run = run,
};
