/* The `report` command. */
#include "analysis/report/render.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/overwrite.h"
#include "cli/switches.h"

enum { FUNCTIONS_ON_A_PAGE = 10000 };

typedef struct settings {
    pgo_render_options render;
    const char *output, *baseline;
    cli_words source_dirs;
    bool as_json, context_sensitive;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"output", CLI_STRING, AT(output), "FILE", "Where to write; - is standard output", "o",
     .role = CLI_OUTPUT},
    {"format", CLI_CHOICE, AT(render.format), "html|pprof|folded|csv|json",
     "What to write (by the output's extension, else html)"},
    {"json", CLI_FLAG, AT(as_json), NULL, "The same as --format json"},
    {"baseline", CLI_STRING, AT(baseline), "OLD", "Show the differences from this profile",
     .role = CLI_READ},
    {"binary", CLI_STRING, AT(render.binary), "EXE",
     "Take files and lines from the profiled binary, and show the source with its counts",
     .role = CLI_READ},
    {"source-dir", CLI_LIST, AT(source_dirs), "DIR", "Look for source files there first"},
    {"top", CLI_U64, AT(render.max_functions), "N",
     "List the N heaviest functions (10000 on a page, else all); 0 lists all"},
    {"cs", CLI_FLAG, AT(context_sensitive), NULL, "Show the context-sensitive counts"},
    {"num-threads", CLI_UNSIGNED, AT(render.threads), "N", "Use N threads instead of all cores",
     "j"},
    {0},
};
/* clang-format on */

static const cli_group group = {"Options", options, sizeof(settings)};

static pgo_render_format format_of_name(const char *path)
{
    static const struct {
        const char *ending;
        pgo_render_format format;
    } endings[] = {{".pprof", PGO_RENDER_PPROF},
                   {".pb.gz", PGO_RENDER_PPROF},
                   {".folded", PGO_RENDER_FOLDED},
                   {".csv", PGO_RENDER_CSV},
                   {".json", PGO_RENDER_JSON}};
    for (size_t i = 0, size = strlen(path); i < PGO_COUNT(endings); i++)
        if (size > strlen(endings[i].ending) &&
            strcmp(path + size - strlen(endings[i].ending), endings[i].ending) == 0)
            return endings[i].format;
    return PGO_RENDER_HTML;
}

static bool choose_format(const cli_args *args, settings *s, pgo_failure *err)
{
    pgo_render_format *format = &s->render.format;
    bool is_given = cli_given(args, "format");
    if (s->as_json && is_given && *format != PGO_RENDER_JSON)
        return cli_reject(args, "json", "--format asks for something else", err);
    if (s->as_json)
        *format = PGO_RENDER_JSON;
    else if (!is_given && s->output)
        *format = format_of_name(s->output);
    bool needs_file = *format == PGO_RENDER_HTML || *format == PGO_RENDER_PPROF;
    if (needs_file && !s->output)
        return pgo_fail(err, PGO_INVALID, "say where to write the report, as in -o report.%s",
                        *format == PGO_RENDER_HTML ? "html" : "pprof");
    return true;
}

static bool check_switches(const cli_args *args, const settings *s, pgo_failure *err)
{
    pgo_render_format format = s->render.format;
    if (format == PGO_RENDER_PPROF)
        cli_reject(args, "baseline",
                   "write each profile alone, and give pprof the old one as -diff_base", err);
    if (format == PGO_RENDER_PPROF || format == PGO_RENDER_FOLDED)
        cli_reject(args, "top", "that format holds every stack", err);
    if (format == PGO_RENDER_FOLDED)
        cli_reject(args, "binary", "folded stacks hold only names", err);
    if (format != PGO_RENDER_HTML)
        cli_reject(args, "source-dir", "only the page shows source", err);
    if (!s->render.binary)
        cli_reject(args, "source-dir", "it needs --binary, which knows the files' names", err);
    return pgo_ok(err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    settings *s = cli_settings(args, &group);
    if (!cli_has_inputs(args))
        return pgo_fail(err, PGO_INVALID, "expected a profile. See %s report --help",
                        args->program);
    if (!choose_format(args, s, err) || !check_switches(args, s, err))
        return 1;
    if (s->render.format == PGO_RENDER_HTML && !cli_given(args, "top"))
        s->render.max_functions = FUNCTIONS_ON_A_PAGE;
    s->render.source_dirs = s->source_dirs.items;
    s->render.source_dir_count = s->source_dirs.count;
    s->render.observer = args->observer;

    pgo_subject_options how = {cli_load_options(args, err), s->context_sensitive,
                               .keeps_frames = true};
    if (!pgo_ok(err))
        return 1;
    how.load.threads = s->render.threads;
    pgo_subject sides[] = {{cli_input_names(args)}, {pgo_one_path(&s->baseline)}};
    const char *path = s->render.output = s->output ? s->output : "-";
    if (pgo_subjects_load(sides, s->baseline ? 2 : 1, &how, err)) {
        cli_check_overwrites_no_input(path, &sides[0].inputs, err);
        cli_check_overwrites_no_input(path, &sides[1].inputs, err);
        cli_check_kinds(args, sides[0].sample ? CLI_SAMPLE : CLI_INSTR, err);
    }
    if (pgo_ok(err)) {
        pgo_output output;
        if (pgo_output_open(&output, path, err))
            pgo_put_rendering(&output.buffer, &sides[0], s->baseline ? &sides[1] : NULL,
                              &s->render);
        pgo_output_close(&output);
    }
    pgo_subject_free(&sides[0]);
    pgo_subject_free(&sides[1]);
    return 0;
}

const cli_command cli_report_command = {
    .name = "report",
    .summary = "Show where a profile is hot, as a web page or for another viewer.",
    .operands = "PROFILE|DIRECTORY...",
    .example = "app.prof --binary app -o report.html",
    .groups = (const cli_group *const[]){&group, &cli_inputs_group, &cli_programs_group, NULL},
    .run = run,
};
