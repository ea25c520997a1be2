/* `completion`: scripts that complete commands, options and values, made from the option tables. */
#include "cli/commands.h"

#include "base/output.h"

/* The option after `option`, or for NULL the first, in all the groups of a command. */
static const cli_option *next_option(const cli_command *command, const cli_option *option)
{
    bool is_next = !option;
    for (const cli_group *const *group = command->groups; *group; group++) {
        for (const cli_option *o = (*group)->options; o->name; o++) {
            if (is_next)
                return o;
            is_next = o == option;
        }
    }
    return NULL;
}

typedef enum offer { NOTHING, FILES, CHOICES } offer;

static offer offer_for_value(const cli_option *option)
{
    if (option->role != CLI_NO_FILE || strstr(option->value, "FILE") ||
        strstr(option->value, "DIR"))
        return FILES;
    return option->type == CLI_CHOICE ? CHOICES : NOTHING;
}

/* Placeholders are in capitals, so operands in lower case are "a|b|c". */
static offer offer_for_operands(const cli_command *command)
{
    char first = command->operands[0];
    return !first ? NOTHING : first >= 'a' && first <= 'z' ? CHOICES : FILES;
}

static void put_choices(pgo_buffer *out, const char *choices)
{
    for (; *choices; choices++)
        pgo_put_char(out, *choices == '|' ? ' ' : *choices);
}

/* Within single quotes, which all three shells close and reopen alike. Each of `special` gets a
 * backslash. */
static void put_quoted(pgo_buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            pgo_put_char(out, '\\');
        if (*text == '\'')
            pgo_put(out, "'\\'");
        pgo_put_char(out, *text);
    }
}

static const char *dashes(const char *name)
{
    return name[1] ? "--" : "-";
}

static void put_bash_offer(pgo_buffer *out, offer what, const char *choices)
{
    pgo_put(out, what == FILES ? "compopt -o default" : "words='");
    if (what == CHOICES)
        put_choices(out, choices);
    pgo_put(out, what == FILES ? " ;;\n" : "' ;;\n");
}

static void put_bash_command(pgo_buffer *out, const cli_command *command)
{
    for (const cli_option *o = NULL; (o = next_option(command, o));) {
        if (!o->value)
            continue;
        pgo_putf(out, "    '%s --%s '*", command->name, o->name);
        if (o->alias)
            pgo_putf(out, " | '%s %s%s '*", command->name, dashes(o->alias), o->alias);
        pgo_put(out, ") ");
        put_bash_offer(out, offer_for_value(o), o->value);
    }
    pgo_putf(out, "    '%s '*' -'*) words='--help", command->name);
    for (const cli_option *o = NULL; (o = next_option(command, o));)
        pgo_putf(out, " --%s", o->name);
    pgo_putf(out, "' ;;\n    '%s '*) ", command->name);
    put_bash_offer(out, offer_for_operands(command), command->operands);
}

/* Bash makes three words of --option=value. */
static void put_bash(pgo_buffer *out)
{
    pgo_put(out, "_pgokit() {\n"
                 "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
                 "    local command=${COMP_WORDS[1]} words=\n"
                 "    ((COMP_CWORD > 1)) || command=\n"
                 "    [[ $word != = ]] || word=\n"
                 "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                 "    case \"$command $before $word\" in\n"
                 "    ' '*) words='--help --version");
    for (const cli_command *const *c = cli_commands; *c; c++)
        pgo_putf(out, " %s", (*c)->name);
    pgo_put(out, "' ;;\n");
    for (const cli_command *const *c = cli_commands; *c; c++)
        put_bash_command(out, *c);
    pgo_put(out, "    esac\n"
                 "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                 "}\n"
                 "complete -F _pgokit pgokit\n");
}

static void put_zsh_offer(pgo_buffer *out, offer what, const char *choices)
{
    pgo_put(out, what == FILES ? ":_files" : what == CHOICES ? ":(" : ": ");
    if (what == CHOICES) {
        put_choices(out, choices);
        pgo_put_char(out, ')');
    }
}

static void put_zsh_option(pgo_buffer *out, const cli_option *option, const char *name)
{
    const char *joint = !option->value ? "" : name[1] ? "=" : "+";
    pgo_putf(out, " \\\n        '%s%s%s%s[", option->type == CLI_LIST ? "*" : "", dashes(name),
             name, joint);
    put_quoted(out, option->help, "[]:\\");
    pgo_put_char(out, ']');
    if (option->value) {
        pgo_put_char(out, ':');
        put_quoted(out, option->value, ":\\");
        put_zsh_offer(out, offer_for_value(option), option->value);
    }
    pgo_put_char(out, '\'');
}

static void put_zsh(pgo_buffer *out)
{
    pgo_put(out, "#compdef pgokit\nif ((CURRENT == 2)); then\n    local -a entries=(\n");
    for (const cli_command *const *c = cli_commands; *c; c++) {
        pgo_putf(out, "        '%s:", (*c)->name);
        put_quoted(out, (*c)->summary, "\\");
        pgo_put(out, "'\n");
    }
    pgo_put(out, "        '--help:List the commands' '--version:Print the version'\n    )\n"
                 "    _describe command entries\n    return\nfi\n"
                 "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const cli_command *const *c = cli_commands; *c; c++) {
        pgo_putf(out, "%s)\n    _arguments -S '--help[List the options]'", (*c)->name);
        for (const cli_option *o = NULL; (o = next_option(*c, o));) {
            put_zsh_option(out, o, o->name);
            if (o->alias)
                put_zsh_option(out, o, o->alias);
        }
        if (offer_for_operands(*c) != NOTHING) {
            pgo_put(out, " \\\n        '*:operand");
            put_zsh_offer(out, offer_for_operands(*c), (*c)->operands);
            pgo_put_char(out, '\'');
        }
        pgo_put(out, " ;;\n");
    }
    pgo_put(out, "esac\n");
}

static void put_fish_offer(pgo_buffer *out, offer what, const char *choices)
{
    pgo_put(out, what == FILES ? " -F" : what == CHOICES ? " -f -a '" : " -f");
    if (what == CHOICES) {
        put_choices(out, choices);
        pgo_put_char(out, '\'');
    }
}

static void put_fish_description(pgo_buffer *out, const char *text)
{
    pgo_put(out, " -d '");
    put_quoted(out, text, "\\");
    pgo_put(out, "'\n");
}

static void put_fish_command(pgo_buffer *out, const cli_command *command)
{
    pgo_putf(out, "complete -c pgokit -n __fish_use_subcommand -f -a %s", command->name);
    put_fish_description(out, command->summary);
    pgo_putf(out, "complete -c pgokit -n '__pgokit_runs %s'", command->name);
    put_fish_offer(out, offer_for_operands(command), command->operands);
    pgo_put_char(out, '\n');
    for (const cli_option *o = NULL; (o = next_option(command, o));) {
        pgo_putf(out, "complete -c pgokit -n '__pgokit_runs %s' -l %s", command->name, o->name);
        if (o->alias)
            pgo_putf(out, " -%c %s", o->alias[1] ? 'l' : 's', o->alias);
        if (o->value) {
            pgo_put(out, " -r");
            put_fish_offer(out, offer_for_value(o), o->value);
        }
        put_fish_description(out, o->help);
    }
}

static void put_fish(pgo_buffer *out)
{
    pgo_put(out, "function __pgokit_runs\n    set -l words (commandline -opc)\n"
                 "    test \"$words[2]\" = $argv[1]\nend\n"
                 "complete -c pgokit -l help -d 'List the commands or options'\n"
                 "complete -c pgokit -n __fish_use_subcommand -l version -d 'Print the version'\n");
    for (const cli_command *const *c = cli_commands; *c; c++)
        put_fish_command(out, *c);
}

static int run(const cli_args *args, pgo_failure *err)
{
    static const struct {
        const char *name;
        void (*put)(pgo_buffer *out);
    } shells[] = {{"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    for (size_t i = 0; i < PGO_COUNT(shells) && args->operands.count == 1; i++) {
        if (strcmp(args->operands.items[0], shells[i].name) != 0)
            continue;
        pgo_output output;
        if (pgo_output_open(&output, "-", err))
            shells[i].put(&output.buffer);
        return !pgo_output_close(&output);
    }
    return pgo_fail(err, PGO_INVALID, "completion takes the name of one shell: bash, zsh or fish");
}

const cli_command cli_completion_command = {
    .name = "completion",
    .summary = "Print the script that completes pgokit's command lines in a shell.",
    .operands = "bash|zsh|fish",
    .example = "fish > ~/.config/fish/completions/pgokit.fish",
    .groups = (const cli_group *const[]){NULL},
    .run = run,
};
