#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../core/values.h"
#include "control.h"
#include "file.h"
#include "name.h"

/* A name gives way to one of the same or a higher rank. */
typedef enum { UNNAMED, COMPILED_IN, OVERRIDDEN, FROM_ENVIRONMENT, SET_BY_PROGRAM } rank;

/* The compiler's definition replaces this one. */
__attribute__((weak)) const char __llvm_profile_filename[] = "";

bool pgo_rt_in_constructors;
static rank current_rank;
static char path[PATH_MAX];

static void report(int error)
{
    static int last_error;
    if (!error || error == last_error)
        return;
    last_error = error;
    /* Which of the two a name outside the host's directories gives depends on the C library. */
    bool is_outside = error == ENOENT;
#ifdef ENOTCAPABLE
    is_outside |= error == ENOTCAPABLE;
#endif
    PGO_RT_SAY("Error: Failed to write file \"", path, "\": ", strerror(error),
               is_outside ? "; have the WASI host open that directory for the program" : "");
}

static void choose_name(const char *pattern, rank how)
{
    if (how < current_rank)
        return;
    int saved_errno = errno;
    bool begins_run = pgo_rt_in_constructors || current_rank == UNNAMED;
    current_rank = how;
    pgo_rt_set_pattern(pattern);
    if (begins_run && !pgo_rt_name_is_unique() && !pgo_rt_expand_name(path))
        report(pgo_rt_empty_file(path));
    errno = saved_errno;
}

static void choose_default_name(const char *pattern, rank how)
{
    const char *from_environment = getenv("LLVM_PROFILE_FILE");
    if (from_environment && *from_environment)
        choose_name(from_environment, FROM_ENVIRONMENT);
    else if (!pattern && *__llvm_profile_filename)
        choose_name(__llvm_profile_filename, how);
    else
        choose_name(pattern, how);
}

void __llvm_profile_set_filename(const char *pattern)
{
    choose_name(pattern, SET_BY_PROGRAM);
}

void __llvm_profile_override_default_filename(const char *pattern)
{
    choose_default_name(pattern, OVERRIDDEN);
}

void __llvm_profile_initialize_file(void)
{
    const char *limit = getenv("LLVM_VP_MAX_NUM_VALS_PER_SITE");
    unsigned long values = limit ? strtoul(limit, NULL, 10) : 0;
    if (values && values < PGO_RT_MAX_VALUES)
        pgo_rt_values_per_site = (uint8_t)values;
    const char *format = getenv("PGOKIT_PROFILE_FORMAT");
    if (format && *format && strcmp(format, "raw") != 0)
        PGO_RT_SAY("Warning: ignoring PGOKIT_PROFILE_FORMAT=", format, " under WASI");
    choose_default_name(NULL, COMPILED_IN);
}

static int expand_name(void)
{
    if (current_rank == UNNAMED)
        __llvm_profile_initialize_file();
    return pgo_rt_expand_name(path);
}

const char *__llvm_profile_get_filename(void)
{
    expand_name();
    const char *name = strdup(path);
    return name ? name : "";
}

int __llvm_profile_write_file(void)
{
    if (pgo_rt_core.dumped) {
        PGO_RT_SAY("Note: Profile data not written to file: already written.");
        return 0;
    }
    if (!pgo_rt_self()->format) {
        PGO_RT_SAY("Error: Runtime and instrumentation version mismatch : use one LLVM release, "
                   "13 to 23");
        return -1;
    }
    int saved_errno = errno, error = expand_name();
    if (!error)
        error = pgo_rt_add_to_file(path);
    report(error);
    errno = saved_errno;
    return error ? -1 : 0;
}

int __llvm_profile_dump(void)
{
    int status = __llvm_profile_write_file();
    pgo_rt_core.dumped = true;
    return status;
}

static void write_at_exit(void)
{
    __llvm_profile_write_file();
}

int __llvm_profile_register_write_file_atexit(void)
{
    static bool is_registered;
    if (!is_registered)
        is_registered = atexit(write_at_exit) == 0;
    return !is_registered;
}

void __llvm_profile_initialize(void)
{
    __llvm_profile_initialize_file();
    __llvm_profile_register_write_file_atexit();
}
