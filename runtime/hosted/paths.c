/* Asking for the file name, and making directories. */
#include <stdlib.h>
#include <string.h>

#include "continuous.h"
#include "control.h"
#include "os.h"

PGO_RT_LARGE char pgo_rt_prefix[PATH_MAX];

static int name_job(char path[PATH_MAX], const void *result)
{
    pgo_rt_style style = pgo_rt_chosen.compact ? PGO_RT_COMPACT : PGO_RT_RAW;
    if (pgo_rt_is_mapped())
        style = PGO_RT_CONTINUOUS;
    const pgo_rt_pattern *pattern = &pgo_rt_chosen.pattern;
    pgo_rt_expand(pattern, pgo_rt_directory_left(pattern, path), style, 0, path);
    *(char **)result = strdup(path);
    return 0;
}

/* The caller frees it. May be NULL. */
static char *expanded_name(void)
{
    char *name = NULL;
    pgo_rt_ensure_name();
    pgo_rt_run(name_job, &name);
    return name;
}

const char *__llvm_profile_get_filename(void)
{
    const char *name = expanded_name();
    return name ? name : "";
}

const char *__llvm_profile_get_path_prefix(void)
{
    char *name = expanded_name();
    if (!name)
        return "";
    *pgo_rt_base_name(name) = 0;
    pgo_rt_make_directories(name);
    pgo_rt_text text = pgo_rt_open_text(pgo_rt_prefix, sizeof pgo_rt_prefix);
    pgo_rt_add_string(&text, name);
    free(name);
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
