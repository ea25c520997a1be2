#include "cli/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

static void print_wrapped(const char *text)
{
    int room = LINE_WIDTH - HELP_COLUMN;
    while ((int)strlen(text) > room) {
        const char *space = memrchr(text, ' ', (size_t)room + 1);
        if (!space)
            break;
        printf("%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
        text = space + 1;
    }
    puts(text);
}

static void print_option(const cli_option *option)
{
    int column = printf("  ");
    if (option->alias)
        column += printf("%s%s, ", option->alias[1] ? "--" : "-", option->alias);
    column += printf("--%s", option->name);
    if (option->value)
        column += printf("=%s", option->value);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help);
}

void cli_print_help(const cli_args *args, const char *invocation)
{
    const cli_command *command = args->command;
    bool with_hidden = args->request == CLI_HELP_ALL;
    if (args->as_llvm && command->llvm_heading)
        puts(command->llvm_heading);
    printf("%s\n\nUsage:   %s [OPTION...] %s\nExample: %s %s\n", command->summary, invocation,
           command->operands, invocation, command->example);
    unsigned left_out = 0;
    for (const cli_group *const *group = command->groups; *group; group++) {
        bool titled = false;
        for (const cli_option *option = (*group)->options; option->name; option++) {
            if (option->hidden && !with_hidden) {
                left_out++;
                continue;
            }
            if (!titled)
                printf("\n%s:\n", (*group)->title);
            titled = true;
            print_option(option);
        }
    }
    if (left_out)
        printf("\n--help-hidden lists %u more.\n", left_out);
}

void cli_print_overview(const char *program, const char *summary,
                        const cli_command *const *commands)
{
    printf("%s\n\nUsage:   %s COMMAND [OPTION...]\nExample: %s %s %s\n\nCommands:\n", summary,
           program, program, commands[0]->name, commands[0]->example);
    for (; *commands; commands++)
        printf("  %-13s %s\n", (*commands)->name, (*commands)->summary);
    printf("\n'%s COMMAND --help' lists the options of a command.\n", program);
}
