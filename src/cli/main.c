/* Chooses the command, from the program's name and its first word, and runs it. */
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/llvm_cov/gcov.h"
#include "cli/mapped.h"
#include "cli/overwrite.h"
#include "cli/response.h"
#include "cli/suggest.h"

#include <signal.h>
#include <stdio.h>

static bool is_llvm_cov(const cli_args *args)
{
    return strstr(args->program, "llvm-cov") != NULL;
}

static const cli_command *const *commands_of(const cli_args *args)
{
    return is_llvm_cov(args) ? cli_llvm_cov_commands : cli_commands;
}

static const cli_command *find_command(const cli_args *args, const char *name, pgo_failure *err)
{
    cli_suggestion suggestion = cli_suggestion_for(pgo_str_of(name));
    for (const cli_command *const *command = commands_of(args); *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        cli_suggestion_consider(&suggestion, (*command)->name);
    }
    pgo_failure_set(err, PGO_INVALID, "Unknown command '%s'.", name);
    if (suggestion.best)
        pgo_failure_append(err, " Did you mean '%s'?", suggestion.best);
    return NULL;
}

static void print_version(const cli_args *args)
{
    printf("pgokit %s\n", PGOKIT_VERSION);
    if (args->as_llvm)
        puts("  compatible with LLVM version 22.1.8");
}

/* Handles a first word that is not a command: the options of the program itself. */
static bool answer_without_command(cli_args *args, const cli_words *words, pgo_failure *err)
{
    static const cli_group *const no_groups[] = {NULL};
    static const cli_command no_command = {.groups = no_groups};
    args->command = &no_command;
    if (words->count && !cli_parse(args, words->items, 1, err))
        return false;
    if (args->request == CLI_RUN)
        return pgo_fail(err, PGO_INVALID, "No subcommand specified!");
    if (args->request == CLI_VERSION)
        print_version(args);
    else if (is_llvm_cov(args))
        cli_print_overview(args->program, "Show the coverage of source code.",
                           cli_llvm_cov_commands);
    else
        cli_print_overview(args->program, cli_this_product.summary, cli_commands);
    return true;
}

static int dispatch(cli_args *args, const cli_words *words, pgo_failure *err)
{
    bool is_profgen = strstr(args->program, "llvm-profgen") != NULL;
    args->as_llvm = is_profgen || is_llvm_cov(args) || strstr(args->program, "profdata") != NULL;
    char invocation[256];
    snprintf(invocation, sizeof invocation, "%s", args->program);

    if (!is_profgen && (words->count == 0 || words->items[0][0] == '-')) {
        answer_without_command(args, words, err);
    } else if ((args->command = find_command(args, is_profgen ? "gen" : words->items[0], err))) {
        size_t first = is_profgen ? 0 : 1;
        if (first)
            snprintf(invocation, sizeof invocation, "%s %s", args->program, args->command->name);
        if (cli_parse(args, words->items + first, words->count - first, err)) {
            if (args->request == CLI_RUN)
                return cli_check_overwrites_no_named_file(args, err) ? args->command->run(args, err)
                                                                     : 1;
            if (args->request == CLI_VERSION)
                print_version(args);
            else
                cli_print_help(args, invocation);
        }
    }
    pgo_failure_append(err, " Run %s --help for usage.", invocation);
    return 0;
}

static void ignore_signal(int number)
{
    (void)number;
}

int cli_main(int argc, char **argv, void (*conclude)(pgo_failure *err))
{
    /* A limit on file size should be a write error like a full disk, not a death that leaves a
     * temporary file behind. A handler, unlike SIG_IGN, is not inherited by a program we run. */
    signal(SIGXFSZ, ignore_signal);
    cli_guard_mapped_files();

    cli_args args = {.program = argc ? basename(argv[0]) : "pgokit",
                     .observer = cli_console_open()};
    pgo_failure err = {0};
    pgo_arena arena = {0};
    cli_words words = {0};
    bool ok = true, expanding = true;
    if (is_llvm_cov(&args) && argc > 1 && strcmp(argv[1], "gcov") == 0)
        ok = cli_hand_on_gcov(argv, &err);
    for (int i = 1; ok && i < argc; i++) {
        expanding &= strcmp(argv[i], "--") != 0;
        ok = expanding ? cli_expand_word(argv[i], &words, &arena, &err)
                       : PGO_PUSH(&words, &err, argv[i]);
    }
    int status = ok ? dispatch(&args, &words, &err) : 0;
    if (fflush(stdout) != 0)
        pgo_failure_set_errno(&err, "standard output");
    if (conclude)
        conclude(&err);
    cli_console_clear();
    if (!pgo_ok(&err))
        cli_console_error(pgo_describe(&err).message);
    cli_args_free(&args);
    free(words.items);
    pgo_arena_free(&arena);
    return pgo_ok(&err) ? status : 1;
}
