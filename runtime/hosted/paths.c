/* Asking for the file name, and making directories. Linked only where it is used. */
#include <stdlib.h>
#include <string.h>

#include "control.h"
#include "continuous.h"
#include "os.h"

static void expand_name(char path[PATH_MAX])
{
    pgo_rt_ensure_name();
    pgo_rt_style style = pgo_rt_is_live()        ? PGO_RT_LIVE
                         : pgo_rt_chosen.compact ? PGO_RT_COMPACT
                                                 : PGO_RT_RAW;
    pgo_rt_expand(&pgo_rt_chosen.pattern, style, false, path);
}

const char *__llvm_profile_get_filename(void)
{
    char path[PATH_MAX];
    expand_name(path);
    const char *copy = strdup(path);
    return copy ? copy : "";
}

const char *__llvm_profile_get_path_prefix(void)
{
    static char *prefix;
    char path[PATH_MAX], *end = path;
    expand_name(path);
    for (char *next = path; *next;)
        if (*next++ == '/')
            end = next;
    *end = 0;
    pgo_rt_make_directories(path);
    if (!prefix || !pgo_rt_is_same(prefix, path)) {
        free(prefix);
        prefix = strdup(path);
    }
    return prefix ? prefix : "";
}

/* These three are weak because the part of compiler-rt that serves --coverage has them too. */

__attribute__((weak)) void __llvm_profile_set_dir_mode(unsigned mode)
{
    pgo_rt_directory_mode = mode;
}

__attribute__((weak)) unsigned __llvm_profile_get_dir_mode(void)
{
    return pgo_rt_directory_mode;
}

__attribute__((weak)) void __llvm_profile_recursive_mkdir(char *path)
{
    pgo_rt_make_directories(path);
}
