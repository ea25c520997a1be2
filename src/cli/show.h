/* What the `show` command shares with the files that handle each kind of profile. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "analysis/show/instr.h"
#include "analysis/show/listing.h"
#include "cli/command.h"

typedef enum cli_show_format { CLI_SHOW_TEXT, CLI_SHOW_JSON, CLI_SHOW_YAML } cli_show_format;

typedef struct cli_show {
    const cli_args *args;
    pgo_instr_show_options view; /* most of these switches serve both kinds */
    cli_show_format format;
    bool symbol_list, sections;
    const char *path;
    pgo_source *source;
    pgo_buffer *out;
} cli_show;

/* Rejects the switches that another one leaves nothing to do. */
bool cli_check_show_switches(const cli_show *show, pgo_failure *err);

/* The functions of `view` that the switches choose, as JSON. */
void cli_show_json(const cli_show *show, const pgo_view *view);

/* Failures go to show->out->err. */
void cli_show_instr(const cli_show *show);
void cli_show_sample(const cli_show *show);

#endif
