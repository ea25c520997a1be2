#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

#include "../merge/stored.h"
#include "counter_copy.h"
#include "control.h"
#include "continuous.h"
#include "os.h"

/* Tells a process's later modules, and its descendants, which file is an earlier run's. */
#define EARLIER_FILE "__PGOKIT_EARLIER_FILE"

extern const char __llvm_profile_filename[] PGO_RT_WEAK;

/* What atexit calls. It also runs the function when a library is closed. */
int __cxa_atexit(void (*function)(void *), void *argument, void *module);
extern char __dso_handle PGO_RT_WEAK;

/* A name gives way to one of the same or a higher rank. */
typedef enum { UNNAMED, COMPILED_IN, OVERRIDDEN, FROM_ENVIRONMENT, SET_BY_PROGRAM } rank;

typedef struct {
    const char *text;
    rank rank;
} naming;

pgo_rt_settings pgo_rt_chosen;
static rank current_rank;
static bool counts_once, watches_forks, writes_at_exit;

/* ---- Writing --------------------------------------------------------------------------------- */

static int save(const pgo_rt_module *m, char *path)
{
    pgo_rt_request request = {&pgo_rt_chosen, m, 0, PGO_RT_FOR_STREAM, path};
    int error = pgo_rt_save(&request);
    pgo_rt_close_file(&request.file);
    return error;
}

static int save_and_forget(const pgo_rt_module *m, char *path)
{
    pgo_rt_module moved;
    int error = pgo_rt_open_blank(&moved, m);
    if (error)
        return error;
    pgo_rt_move_counts(&moved, m);
    error = save(&moved, path);
    if (!error)
        pgo_rt_clear_values(m);
    for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP && error; part++)
        pgo_rt_add_part(m, part, m->parts[part].at, moved.parts[part].at);
    pgo_rt_close_blank(&moved);
    return error;
}

static int write_job(char path[PATH_MAX], const void *forgets)
{
    const pgo_rt_module *m = pgo_rt_self();
    if (pgo_rt_core.dumped) {
        if (!forgets)
            pgo_rt_say("Note: Profile data not written to file: already written.", NULL, NULL);
        return 0;
    }
    if (!m->format)
        return PGO_RT_MISMATCH;
    if (pgo_rt_is_live())
        return pgo_rt_flush_live(path);
    pgo_rt_take_census(m, PGO_RT_FOR_STREAM);
    return forgets ? save_and_forget(m, path) : save(m, path);
}

void pgo_rt_ensure_name(void)
{
    if (current_rank == UNNAMED)
        __llvm_profile_initialize_file();
}

int __llvm_profile_write_file(void)
{
    pgo_rt_ensure_name();
    return pgo_rt_run(write_job, NULL);
}

int pgo_rt_flush(void)
{
    static const bool forgets = true;
    return writes_at_exit && current_rank != UNNAMED ? pgo_rt_run(write_job, &forgets) : 0;
}

int __llvm_profile_dump(void)
{
    int status = __llvm_profile_write_file();
    /* In continuous mode a write repeats nothing, so later ones need no stopping. */
    pgo_rt_core.dumped |= !pgo_rt_is_live();
    return status | pgo_rt_tell_others(PGO_RT_FLUSH, 0);
}

static void write_at_exit(void *unused)
{
    (void)unused;
    __llvm_profile_write_file();
    writes_at_exit = false;
}

int __llvm_profile_register_write_file_atexit(void)
{
    if (writes_at_exit)
        return 0;
    writes_at_exit = true;
    return __cxa_atexit(write_at_exit, NULL, &__dso_handle);
}

/* ---- Continuous mode and forks --------------------------------------------------------------- */

int pgo_rt_live_job(char path[PATH_MAX], const void *chosen)
{
    return pgo_rt_self()->format ? pgo_rt_go_live(chosen, path) : PGO_RT_MISMATCH;
}

static bool child_gets_own_file(void)
{
    return pgo_rt_chosen.pattern.per_process && !pgo_rt_chosen.object;
}

static void before_fork(void)
{
    if (counts_once)
        pgo_rt_flush();
    pgo_rt_core.shared |= pgo_rt_is_live() && !child_gets_own_file();
}

/* What is in memory now is the parent's to write. If the child cannot have a file of its own, it
 * goes on counting in the parent's. */
static void in_child(void)
{
    if (pgo_rt_is_live()) {
        pgo_rt_clear_values(pgo_rt_self());
        pgo_rt_core.shared = true;
        if (child_gets_own_file())
            pgo_rt_run(pgo_rt_live_job, &pgo_rt_chosen);
    } else if (counts_once) {
        pgo_rt_clear();
    }
}

static void watch_forks(void)
{
    if (!watches_forks && (counts_once || pgo_rt_is_live()))
        watches_forks = !pthread_atfork(before_fork, NULL, in_child);
}

/* ---- The name and the environment ------------------------------------------------------------ */

/* Whether a variable with two possible values has the second. */
static bool has_chosen(const char *variable, const char *usual, const char *other)
{
    const char *value = getenv(variable);
    if (!value || !*value || pgo_rt_is_same(value, usual))
        return false;
    if (pgo_rt_is_same(value, other))
        return true;
    pgo_rt_say("Warning: ignoring @=@", variable, value);
    return false;
}

/* Stops at the first character that is no digit. */
static uint64_t number_in(const char *text)
{
    uint64_t number = 0;
    for (; text && *text >= '0' && *text <= '9'; text++)
        number = 10 * number + (uint64_t)(*text - '0');
    return number;
}

/* compiler-rt empties the file here, and leaves a variable so that it happens only once. Noting
 * which file it was has the same effect, and keeps it until there is something to replace it. */
static void find_earlier_file(char path[PATH_MAX])
{
    const char *inherited = getenv(EARLIER_FILE);
    pgo_rt_chosen.earlier_file = number_in(inherited);
    if (inherited || getenv("__LLVM_PROFILE_RT_INIT_ONCE"))
        return;
    struct stat status;
    pgo_rt_expand(&pgo_rt_chosen.pattern, PGO_RT_UP_TO_POOL, false, path);
    if (!PGO_RT_WIDE_CALL(newfstatat, fstatat, AT_FDCWD, path, &status, 0))
        pgo_rt_chosen.earlier_file = pgo_rt_identity(&status);
    else
        pgo_rt_make_directories(path); /* programs put files of their own there */
    pgo_rt_text text = pgo_rt_open_text(path, PATH_MAX);
    pgo_rt_add_decimal(&text, pgo_rt_chosen.earlier_file);
    setenv(EARLIER_FILE, path, 1);
}

static void read_environment(char path[PATH_MAX])
{
    uint64_t values = number_in(getenv("LLVM_VP_MAX_NUM_VALS_PER_SITE"));
    pgo_rt_values_per_site = values < PGO_RT_MOST_VALUES ? (uint8_t)values : PGO_RT_MOST_VALUES;
    pgo_rt_chosen.compact = has_chosen("PGOKIT_PROFILE_FORMAT", "raw", "compact");
    counts_once = has_chosen("PGOKIT_FORK", "inherit", "once");
    find_earlier_file(path);
}

static int name_job(char path[PATH_MAX], const void *argument)
{
    const naming *name = argument;
    if (name->rank < current_rank || pgo_rt_is_live())
        return 0;
    pgo_rt_set_pattern(&pgo_rt_chosen.pattern, name->text);
    if (current_rank == UNNAMED)
        read_environment(path);
    current_rank = name->rank;
    int error = 0;
    if (pgo_rt_core.continuous || pgo_rt_chosen.pattern.continuous)
        pgo_rt_core.continuous = !(error = pgo_rt_live_job(path, &pgo_rt_chosen));
    return error;
}

static void choose_name(const char *text, rank how)
{
    pgo_rt_run(name_job, &(naming){text, how});
    watch_forks();
}

static void choose_default(const char *text, rank how)
{
    const char *from_environment = getenv("LLVM_PROFILE_FILE");
    if (from_environment && *from_environment)
        choose_name(from_environment, FROM_ENVIRONMENT);
    else if (!text && __llvm_profile_filename && *__llvm_profile_filename)
        choose_name(__llvm_profile_filename, how);
    else
        choose_name(text, how);
}

void __llvm_profile_set_filename(const char *pattern)
{
    choose_name(pattern, SET_BY_PROGRAM);
}

void __llvm_profile_override_default_filename(const char *pattern)
{
    choose_default(pattern, OVERRIDDEN);
}

void __llvm_profile_initialize_file(void)
{
    choose_default(NULL, COMPILED_IN);
}

void __llvm_profile_initialize(void)
{
    __llvm_profile_initialize_file();
    __llvm_profile_register_write_file_atexit();
}

void *pgo_rt_allocate_sites(size_t count)
{
    return calloc(count, sizeof(void *));
}
