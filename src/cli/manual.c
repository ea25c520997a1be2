/* `manual`: man pages, made from the option tables. */
#include "cli/commands.h"

#include "base/output.h"

static void put_text(pgo_buffer *out, const char *text)
{
    pgo_put(out, "\\&"); /* a leading dot or quote would start a request */
    for (; *text; text++) {
        static const char special[] = "-\\'`~^";
        static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
        const char *found = strchr(special, *text);
        if (found)
            pgo_put(out, escapes[found - special]);
        else
            pgo_put_char(out, *text);
    }
}

/* `font` is B for bold or I for italic. `prefix` is roff. */
static void put_styled(pgo_buffer *out, char font, const char *prefix, const char *text)
{
    pgo_putf(out, "\\f%c%s", font, prefix);
    put_text(out, text);
    pgo_put(out, "\\fR");
}

static void put_line(pgo_buffer *out, const char *text)
{
    put_text(out, text);
    pgo_put_char(out, '\n');
}

/* The program's name in bold, and after it `joint`, which is roff, and `rest`. */
static void put_program(pgo_buffer *out, const char *joint, const char *rest)
{
    put_styled(out, 'B', "", cli_this_product.name);
    put_styled(out, 'B', joint, rest);
}

/* `command` is "" for the page of the program itself. */
static void put_head(pgo_buffer *out, const char *command, const char *summary)
{
    const char *name = cli_this_product.name, *dash = *command ? "-" : "";
    pgo_putf(out,
             ".TH %s%s%s 1 \"\" \"pgokit " PGOKIT_VERSION "\" \"pgokit manual\"\n"
             ".ad l\n.nh\n.SH NAME\n%s%s%s \\- ",
             name, dash, command, name, dash, command);
    put_line(out, summary);
    pgo_put(out, ".SH SYNOPSIS\n");
}

static void put_option(pgo_buffer *out, const cli_option *option)
{
    pgo_put(out, ".TP\n");
    if (option->alias) {
        put_styled(out, 'B', option->alias[1] ? "\\-\\-" : "\\-", option->alias);
        pgo_put(out, ", ");
    }
    put_styled(out, 'B', "\\-\\-", option->name);
    if (option->value) {
        pgo_put_char(out, '=');
        put_styled(out, 'I', "", option->value);
    }
    pgo_put_char(out, '\n');
    put_line(out, option->help);
}

static void put_example(pgo_buffer *out, const cli_command *command)
{
    pgo_put(out, ".SH EXAMPLE\n");
    put_text(out, cli_this_product.name);
    pgo_put_char(out, ' ');
    put_text(out, command->name);
    pgo_put_char(out, ' ');
    put_line(out, command->example);
}

static void put_command_page(pgo_buffer *out, const cli_command *command)
{
    put_head(out, command->name, command->summary);
    put_program(out, " ", command->name);
    pgo_put(out, command->groups[0] ? " [\\fIOPTION\\fR...] " : " ");
    put_line(out, command->operands);
    if (command->groups[0])
        pgo_put(out, ".SH OPTIONS\n");
    for (const cli_group *const *group = command->groups; *group; group++) {
        if (command->groups[1])
            pgo_putf(out, ".SS \"%s\"\n", (*group)->title);
        for (const cli_option *option = (*group)->options; option->name; option++)
            put_option(out, option);
    }
    put_example(out, command);
    pgo_putf(out, ".SH \"SEE ALSO\"\n.BR %s (1)\n", cli_this_product.name);
}

static void put_overview(pgo_buffer *out)
{
    put_head(out, "", cli_this_product.summary);
    put_program(out, "", "");
    pgo_put(out, " \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n.br\n");
    put_program(out, " ", "--help");
    pgo_put(out, " | \\fB\\-\\-version\\fR\n.SH DESCRIPTION\n");
    put_line(out, "An option takes one dash or two, and its value after = or as the next word.");
    put_line(out, "@FILE stands for the words in FILE.");
    put_line(out, cli_this_product.remark);
    pgo_put(out, ".SH COMMANDS\n");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        pgo_put(out, ".TP\n");
        put_program(out, "\\-", (*command)->name);
        pgo_put(out, "(1)\n");
        put_line(out, (*command)->summary);
    }
    put_example(out, cli_commands[0]);
    pgo_put(out, ".SH \"SEE ALSO\"\n");
    put_line(out, "The manual, in share/doc/pgokit under the prefix of the installation.");
}

/* With `command` NULL, the page of the program itself. */
static bool write_page(const char *directory, const cli_command *command, pgo_failure *err)
{
    char *path = pgo_format(err, "%s/%s%s%s.1", directory, cli_this_product.name,
                            command ? "-" : "", command ? command->name : "");
    if (!path)
        return false;
    pgo_output output;
    if (pgo_output_open(&output, path, err) && command)
        put_command_page(&output.buffer, command);
    else if (pgo_ok(err))
        put_overview(&output.buffer);
    pgo_output_close(&output);
    free(path);
    return pgo_ok(err);
}

static int run(const cli_args *args, pgo_failure *err)
{
    if (args->operands.count != 1)
        return pgo_fail(err, PGO_INVALID, "manual takes one directory, to write the pages into");
    write_page(args->operands.items[0], NULL, err);
    for (const cli_command *const *command = cli_commands; *command && pgo_ok(err); command++)
        write_page(args->operands.items[0], *command, err);
    return 0;
}

const cli_command cli_manual_command = {
    .name = "manual",
    .summary = "Write the man pages into a directory.",
    .operands = "DIRECTORY",
    .example = "~/.local/share/man/man1",
    .groups = (const cli_group *const[]){NULL},
    .run = run,
};
