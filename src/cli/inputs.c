#include "cli/inputs.h"

#include "cli/switches.h"

typedef struct settings {
    const char *list;
    cli_words weighted;
} settings;

static const cli_option options[] = {
    {"input-files", CLI_STRING, offsetof(settings, list), "LIST",
     "Take inputs from lines of [WEIGHT,]FILE; - is standard input", "f", .role = CLI_READ},
    {"weighted-input", CLI_LIST, offsetof(settings, weighted), "WEIGHT,FILE",
     "Count FILE that many times"},
    {0},
};

const cli_group cli_inputs_group = {"More inputs", options, sizeof(settings)};

pgo_input_names cli_input_names(const cli_args *args)
{
    const settings *s = cli_settings(args, &cli_inputs_group);
    return (pgo_input_names){.paths = {args->operands.items, args->operands.count},
                             .weighted_paths = {s->weighted.items, s->weighted.count},
                             .list = s->list && *s->list ? s->list : NULL};
}

bool cli_has_inputs(const cli_args *args)
{
    pgo_input_names names = cli_input_names(args);
    return names.paths.count || names.weighted_paths.count || names.list;
}

static const cli_option program_options[] = {
    {"debug-info", CLI_LIST, offsetof(cli_programs, debug_info), "PROGRAM",
     "Take the records that raw inputs leave out from debug information; may be repeated",
     .role = CLI_READ},
    {"binary-file", CLI_LIST, offsetof(cli_programs, binary_files), "PROGRAM",
     "Take them from an unstripped program; may be repeated", .role = CLI_READ},
    {0},
};

const cli_group cli_programs_group = {"Correlation", program_options, sizeof(cli_programs)};

pgo_load_options cli_load_options(const cli_args *args, pgo_failure *err)
{
    const cli_programs *s = cli_settings(args, &cli_programs_group);
    if (args->as_llvm) {
        cli_reject_all(args, CLI_NAMES("debug-info", "binary-file"),
                       "only 'merge' and 'pgokit' correlate a profile", err);
        return (pgo_load_options){.as_llvm = true, .observer = args->observer};
    }
    bool uses_debug_info = s->debug_info.count > 0;
    if (uses_debug_info && s->binary_files.count)
        pgo_failure_set(err, PGO_INVALID, "give only one of --debug-info and --binary-file");
    const cli_words *paths = uses_debug_info ? &s->debug_info : &s->binary_files;
    return (pgo_load_options){
        .correlation = {.mode = uses_debug_info ? PGO_CORRELATE_DEBUG_INFO : PGO_CORRELATE_BINARY,
                        .paths = paths->items,
                        .path_count = paths->count,
                        .max_warnings = PGO_DEFAULT_CORRELATION_WARNINGS},
        .observer = args->observer};
}
