#include "cli/llvm_cov/gcov.h"

#include "base/alloc.h"
#include "base/os.h"
#include "base/same_file.h"
#include "base/str.h"

#include <limits.h>
#include <unistd.h>

/* Another copy of pgokit, or a script that calls one, would hand the work back for ever. So each
 * one adds what it hands it to, and the next passes those over. */
#define TRIED "PGOKIT_GCOV_TRIED"

static bool was_tried(const char *path)
{
    const char *list = getenv(TRIED);
    for (pgo_str item, rest = pgo_str_of(list ? list : ""); rest.size;) {
        pgo_str_split(rest, ':', &item, &rest);
        if (pgo_str_is(item, path))
            return true;
    }
    return false;
}

static bool is_another_program(const char *path, const struct stat *self)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
        return false;
    return !pgo_is_same_file(&status, self) && !was_tried(path);
}

static void become(char *path, char **argv, pgo_failure *err)
{
    const char *earlier = getenv(TRIED);
    char *tried = pgo_format(err, "%s:%s", path, earlier ? earlier : "");
    argv[0] = path;
    if (tried && setenv(TRIED, tried, true) == 0)
        execv(path, argv);
    pgo_failure_set_errno_in(err, path, "cannot run it");
    free(tried);
}

bool cli_hand_on_gcov(char **argv, pgo_failure *err)
{
    char own_path[PATH_MAX];
    struct stat self;
    if (!pgo_os_executable_path(own_path, err))
        return false;
    if (stat(own_path, &self) != 0)
        return pgo_fail_errno_in(err, own_path, NULL);
    const char *names[] = {basename(argv[0]), "llvm-cov"}, *search = getenv("PATH");
    for (size_t i = 0; i < PGO_COUNT(names); i++) {
        for (pgo_str folder, rest = pgo_str_of(search ? search : ""); rest.size && pgo_ok(err);) {
            pgo_str_split(rest, ':', &folder, &rest);
            if (folder.size == 0)
                folder = pgo_str_of(".");
            char *path = pgo_format(err, "%.*s/%s", (int)folder.size, folder.data, names[i]);
            if (path && is_another_program(path, &self))
                become(path, argv, err);
            free(path);
        }
    }
    pgo_failure_set(err, PGO_UNSUPPORTED,
                    "pgokit does not read gcov's files, and the PATH has no other llvm-cov");
    pgo_failure_advise(err, "put the folder of LLVM's llvm-cov on the PATH");
    return false;
}
