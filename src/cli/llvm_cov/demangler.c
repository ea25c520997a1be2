#include "cli/llvm_cov/demangler.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_names(FILE *file, const pgo_coverage *coverage, pgo_failure *err)
{
    for (size_t i = 0; i < coverage->instances.count; i++) {
        pgo_str name = coverage->instances.items[i].name;
        fwrite(name.data, 1, name.size, file);
        fputc('\n', file);
    }
    if (fflush(file) != 0 || ferror(file))
        return pgo_fail_errno(err, "cannot write the names for the demangler");
    rewind(file);
    return true;
}

/* Returns whether it ran and succeeded. Its own messages are dropped, as llvm-cov drops them. */
static bool run(const cli_words *command, FILE *input, FILE *output, pgo_failure *err)
{
    char **argv = PGO_NEW(char *, command->count + 1, err);
    if (!argv)
        return false;
    memcpy(argv, command->items, command->count * sizeof *argv);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    errno = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    int status = -1;
    if (errno) {
        pgo_failure_set_errno_in(err, argv[0], "could not find the demangler!");
        pgo_failure_advise(err, "give its path to the first -Xdemangler");
    }
    while (pgo_ok(err) && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&actions);
    free(argv);
    return status == 0;
}

static pgo_str read_answer(FILE *file, pgo_arena *arena, pgo_failure *err)
{
    fseeko(file, 0, SEEK_END);
    size_t size = (size_t)ftello(file);
    rewind(file);
    char *text = pgo_arena_alloc(arena, size, 1, err);
    if (text && fread(text, 1, size, file) != size)
        pgo_failure_set_errno(err, "cannot read the demangler's names");
    return (pgo_str){text, pgo_ok(err) ? size : 0};
}

static bool rename_instances(pgo_coverage *coverage, pgo_str answer)
{
    size_t lines = 0;
    for (pgo_str line, rest = answer; rest.size; lines++)
        pgo_str_split(rest, '\n', &line, &rest);
    if (lines != coverage->instances.count)
        return false;
    for (size_t i = 0; i < lines; i++) {
        pgo_str *name = &coverage->instances.items[i].name;
        pgo_str_split(answer, '\n', name, &answer);
        while (name->size && pgo_is_blank(name->data[name->size - 1]))
            name->size--;
    }
    return true;
}

bool cli_demangle_with(const cli_words *command, pgo_coverage *coverage,
                       const pgo_observer *observer, pgo_failure *err)
{
    FILE *input = tmpfile(), *output = tmpfile();
    const char *fault = NULL;
    if (!input || !output)
        pgo_failure_set_errno(err, "cannot make a temporary file for the demangler");
    else if (!write_names(input, coverage, err) || !run(command, input, output, err))
        fault = "the demangler failed";
    else if (!rename_instances(coverage, read_answer(output, &coverage->arena, err)))
        fault = "demangler did not provide expected number of symbols";
    if (fault && pgo_ok(err))
        pgo_note(observer, "error: %s: %s, so names stay mangled", command->items[0], fault);
    if (input)
        fclose(input);
    if (output)
        fclose(output);
    return pgo_ok(err);
}
