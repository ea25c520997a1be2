/* llvm-cov report: totals by file or by function. */
#include "cli/llvm_cov/session.h"

#include "coverage/llvm/policy.h"

typedef struct settings {
    bool shows_functions;
} settings;

static const cli_option options[] = {
    {"show-functions", CLI_FLAG, offsetof(settings, shows_functions), NULL,
     "A table of functions for each named source file"},
    {0},
};

static const cli_group group = {"Options of report", options, sizeof(settings)};

static void report_files(cli_cov_session *session, pgo_failure *err)
{
    if (!cli_cov_default_to_all_files(session, err) || !cli_cov_set_totals(session, NULL, err))
        return;
    pgo_cov_row *rows = pgo_cov_file_rows(&session->files, err);
    if (rows)
        pgo_cov_put_file_table(&session->output.buffer, &session->table, rows, session->files.count,
                               pgo_str_of("TOTAL"), true);
    free(rows);
}

static void report_functions_of(cli_cov_session *session, const pgo_cov_file *file,
                                pgo_failure *err)
{
    PGO_VEC(pgo_cov_row) rows = {0};
    pgo_cov_segments scratch = {0};
    for (size_t i = 0; i < file->instance_count; i++) {
        const pgo_cov_instance *instance = file->instances[i];
        if (pgo_cov_is_listed_in(instance, file))
            (void)PGO_PUSH(
                &rows, err,
                (pgo_cov_row){instance->name, pgo_llvm_instance_totals(instance, &scratch, err)});
    }
    pgo_cov_put_function_table(&session->output.buffer, &session->table, file->path, rows.items,
                               rows.count);
    pgo_cov_segments_free(&scratch);
    free(rows.items);
}

static bool report_functions(cli_cov_session *session, pgo_failure *err)
{
    if (session->files.count == 0)
        return pgo_fail(err, PGO_INVALID,
                        "source files must be specified when -show-functions=true is specified");
    cli_cov_demangle(session, err);
    for (size_t i = 0; i < session->files.count && pgo_ok(err); i++) {
        pgo_put(&session->output.buffer, i ? "\n" : "");
        report_functions_of(session, session->files.items[i], err);
    }
    return pgo_ok(err);
}

static bool report(cli_cov_session *session, pgo_failure *err)
{
    const settings *s = cli_settings(session->args, &group);
    if (session->settings->format == CLI_COV_HTML)
        return pgo_fail(err, PGO_INVALID, "HTML output for summary reports is not yet supported.");
    if (session->settings->format == CLI_COV_LCOV)
        return pgo_fail(err, PGO_INVALID, "lcov format should be used with 'llvm-cov export'.");
    if (!cli_cov_load(session, s->shows_functions, err))
        return false;
    if (s->shows_functions)
        report_functions(session, err);
    else
        report_files(session, err);
    return pgo_ok(err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    cli_cov_session session = {0};
    if (cli_cov_start(&session, args, err))
        report(&session, err);
    return cli_cov_finish(&session);
}

const cli_command cli_cov_report_command = {
    .name = "report",
    .summary = "Print the totals of each source file.",
    .operands = CLI_COV_OPERANDS,
    .example = "./app -instr-profile=app.profdata",
    .groups = (const cli_group *const[]){&group, &cli_cov_group, NULL},
    .run = run,
};
