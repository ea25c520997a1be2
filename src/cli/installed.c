/* `compat-dir` and `runtime-path`: where the files that come with the command are. They are found
 * from the executable's own place, so an installed tree can be moved. */
#include "cli/commands.h"

#include "base/os.h"
#include "instr/release.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const char was_moved[] = "the command was moved without the files that come with it; "
                                "install pgokit again, or move its whole prefix";

/* In a build directory they lie beside the executable. `witness` is a file that must be in `name`,
 * after a slash, or is empty. `why` explains its absence. */
static bool print_path(const cli_args *args, const char *name, const char *witness, const char *why,
                       pgo_failure *err)
{
    static const char *const places[] = {".", PGOKIT_PRIVATE_FROM_BIN};
    if (args->operands.count)
        return pgo_fail(err, PGO_INVALID, "%s takes no operand, but was given '%s'",
                        args->command->name, args->operands.items[0]);
    char home[PATH_MAX], path[2 * PATH_MAX], resolved[PATH_MAX];
    if (!pgo_os_executable_path(home, err))
        return false;
    *strrchr(home, '/') = '\0';
    for (size_t i = 0; i < PGO_COUNT(places); i++) {
        snprintf(path, sizeof path, "%s/%s/%s%s", home, places[i], name, witness);
        bool exists = access(path, F_OK) == 0;
        path[strlen(path) - strlen(witness)] = '\0';
        if (exists && realpath(path, resolved))
            return puts(resolved) >= 0 || pgo_fail_errno(err, "standard output");
    }
    return pgo_fail(err, PGO_SYSTEM, "%s%s is missing: %s", path, witness, why);
}

static int run_compat_dir(const cli_args *args, pgo_failure *err)
{
    return !print_path(args, "compat", "/llvm-profdata", was_moved, err);
}

const cli_command cli_compat_dir_command = {
    .name = "compat-dir",
    .summary = "Print the folder that has pgokit as llvm-profdata, llvm-profgen and llvm-cov.",
    .operands = "",
    .example = "| xargs ls",
    .groups = (const cli_group *const[]){NULL},
    .run = run_compat_dir,
};

typedef struct settings {
    const char *compiler;
    int target;
    bool linker_script;
} settings;

/* In the order of --target. See cmake/OtherRuntimes.cmake. */
static const struct {
    const char *folder, *why_missing;
    bool has_linker_script;
} targets[] = {
    {".", was_moved, true},
    {"musl",
     "this pgokit was built without musl-gcc; install that (Debian's musl-tools), then configure "
     "and build pgokit again",
     true},
    {"wasi",
     "this pgokit was built without Clang and wasi-libc; install those, then configure and build "
     "pgokit again",
     false},
};

static const cli_option options[] = {
    {"for", CLI_STRING, offsetof(settings, compiler), "COMPILER",
     "clang-N or rustc-1.N; needed only for LLVM 18, if .comment is stripped"},
    {"target", CLI_CHOICE, offsetof(settings, target), "native|musl|wasi",
     "For this system's C library (native), for musl, or for wasm32 with WASI"},
    {"linker-script", CLI_FLAG, offsetof(settings, linker_script), NULL,
     "The script that gives the counters pages of their own, for %c"},
    {0},
};

static const cli_group group = {"Options", options, sizeof(settings)};

static int run_runtime_path(const cli_args *args, pgo_failure *err)
{
    const settings *s = cli_settings(args, &group);
    if (s->linker_script) {
        cli_reject(args, "for", "one script serves every compiler", err);
        if (!targets[s->target].has_linker_script)
            cli_reject(args, "linker-script", "that target has no continuous mode", err);
        return !(pgo_ok(err) && print_path(args, "pgokit_rt.ld", "", was_moved, err));
    }
    const pgo_release *release = s->compiler ? pgo_release_named(s->compiler, err) : NULL;
    pgo_failure_at(err, "--for");
    if (!pgo_ok(err))
        return 1;
    bool is_18 = release && release->number == 18;
    char name[64];
    snprintf(name, sizeof name, "%s/libpgokit_rt%s.a", targets[s->target].folder,
             is_18 ? "_llvm18" : "");
    return !print_path(args, name, "", targets[s->target].why_missing, err);
}

const cli_command cli_runtime_path_command = {
    .name = "runtime-path",
    .summary = "Print the path of the profile runtime, to link in place of the compiler's.",
    .operands = "",
    .example = "--for=clang-19",
    .groups = (const cli_group *const[]){&group, NULL},
    .run = run_runtime_path,
};
