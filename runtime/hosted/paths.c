/* Asking for the file name, and making directories. */
#include <string.h>

#include "continuous.h"
#include "control.h"
#include "os.h"

PGO_RT_LARGE char pgo_rt_prefix[PATH_MAX];

static void expand_name(char path[PATH_MAX])
{
    pgo_rt_style style = pgo_rt_chosen.compact ? PGO_RT_COMPACT : PGO_RT_RAW;
    if (pgo_rt_is_mapped())
        style = PGO_RT_CONTINUOUS;
    const pgo_rt_pattern *pattern = &pgo_rt_chosen.pattern;
    pgo_rt_expand(pattern, pgo_rt_directory_left(pattern, path), style, 0, path);
}

static int name_job(char path[PATH_MAX], const void *result)
{
    expand_name(path);
    *(char **)result = strdup(path);
    return 0;
}

const char *__llvm_profile_get_filename(void)
{
    char *name = NULL;
    pgo_rt_ensure_name();
    pgo_rt_run(name_job, &name);
    return name ? name : "";
}

static int prefix_job(char path[PATH_MAX], const void *unused)
{
    (void)unused;
    expand_name(path);
    *pgo_rt_base_name(path) = 0;
    pgo_rt_make_directories(path);
    pgo_rt_copy(pgo_rt_prefix, path, PATH_MAX);
    return 0;
}

const char *__llvm_profile_get_path_prefix(void)
{
    pgo_rt_ensure_name();
    pgo_rt_run(prefix_job, NULL);
    return pgo_rt_prefix;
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
