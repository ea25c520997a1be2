#include "cli/cov_sources.h"

#include "cli/inputs.h"

typedef struct settings {
    const char *root;
    cli_words remapped, included, excluded;
    bool keeps_foreign, ignores_markers;
} settings;

#define AT(field) offsetof(settings, field)

/* clang-format off */
static const cli_option options[] = {
    {"include", CLI_LIST, AT(included), "PATTERN",
     "Count only these files or directories; * and ? are wildcards"},
    {"exclude", CLI_LIST, AT(excluded), "PATTERN", "Leave these out"},
    {"all-files", CLI_FLAG, AT(keeps_foreign), NULL,
     "Keep system headers, the toolchain's sources and Cargo's registry"},
    {"no-markers", CLI_FLAG, AT(ignores_markers), NULL, "Ignore LCOV_EXCL_LINE and its like"},
    {"root", CLI_STRING, AT(root), "DIR",
     "Paths are relative to this (the git checkout, else the current directory)"},
    {"remap-path", CLI_LIST, AT(remapped), "OLD=NEW", "What was compiled under OLD lies under NEW"},
    {0},
};
/* clang-format on */

const cli_group cli_sources_group = {"Source files", options, sizeof(settings)};

static pgo_string_list list_of(cli_words words)
{
    return (pgo_string_list){words.items, words.count};
}

pgo_cov_request cli_cov_request(const cli_args *args)
{
    const settings *s = cli_settings(args, &cli_sources_group);
    return (pgo_cov_request){.from = cli_input_names(args),
                             .root = s->root,
                             .remapped = list_of(s->remapped),
                             .included = list_of(s->included),
                             .excluded = list_of(s->excluded),
                             .keeps_foreign = s->keeps_foreign,
                             .ignores_markers = s->ignores_markers,
                             .access = PGO_BINARY_MAPPED,
                             .observer = args->observer};
}
