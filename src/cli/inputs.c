#include "cli/inputs.h"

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
