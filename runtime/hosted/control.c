#include <pthread.h>

#include "../merge/stored.h"
#include "continuous.h"
#include "control.h"
#include "counter_copy.h"
#include "modules.h"
#include "os.h"

static pgo_rt_stage stage = PGO_RT_RUNNING;
static bool watches_forks, is_registered, writes_at_exit;
/* The write at exit is done, and all that is in memory was counted after it. */
static bool awaits_late_counts;

/* ---- Writing --------------------------------------------------------------------------------- */

static int save(const pgo_rt_module *m, char *path)
{
    pgo_rt_request request = {&pgo_rt_chosen, m, 0, PGO_RT_FOR_STREAM, path};
    int error = pgo_rt_save(&request);
    pgo_rt_close_file(&request.file);
    return error;
}

/* The counts are moved out before the write, so those that other threads add meanwhile stay. */
static int save_and_forget(const pgo_rt_module *m, char *path)
{
    pgo_rt_module moved;
    int error = pgo_rt_open_copy(&moved, m);
    if (error)
        return error;
    pgo_rt_move_counts(&moved, m);
    error = save(&moved, path);
    if (error) {
        for (unsigned part = PGO_RT_COUNTERS; part <= PGO_RT_BITMAP; part++)
            pgo_rt_add_part(m, part, m->parts[part].at, moved.parts[part].at);
    } else {
        pgo_rt_forget_written_values(m);
    }
    pgo_rt_close_copy(&moved);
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
    if (pgo_rt_is_mapped())
        return pgo_rt_flush_values(path);
    pgo_rt_mark_values(m, PGO_RT_FOR_STREAM);
    return forgets ? save_and_forget(m, path) : save(m, path);
}

void pgo_rt_ensure_name(void)
{
    if (!pgo_rt_has_name())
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
    if (!writes_at_exit || !pgo_rt_has_name())
        return 0;
    return pgo_rt_run(write_job, &forgets);
}

int __llvm_profile_dump(void)
{
    int status = __llvm_profile_write_file();
    /* In continuous mode a write repeats nothing, so later ones need no stopping. */
    if (!pgo_rt_is_mapped())
        pgo_rt_core.dumped = true;
    return status | pgo_rt_broadcast(PGO_RT_FLUSH, 0);
}

/* ---- Forks ----------------------------------------------------------------------------------- */

int pgo_rt_mapping_job(char path[PATH_MAX], const void *chosen)
{
    return pgo_rt_map_counters(chosen, path);
}

static void before_fork(void)
{
    if (pgo_rt_chosen.counts_once)
        pgo_rt_flush();
    if (pgo_rt_is_mapped() && pgo_rt_chosen.object)
        pgo_rt_share_slot();
}

/* A child that can have no slot of its own goes on counting in its parent's, so nothing is amiss
 * unless it was promised a file. */
static int child_job(char path[PATH_MAX], const void *unused)
{
    (void)unused;
    int error = pgo_rt_map_counters(&pgo_rt_chosen, path);
    if (error == -EMFILE || error == PGO_RT_BUSY || pgo_rt_chosen.pattern.per_process)
        return error;
    return 0;
}

/* What is in memory now is the parent's to write. */
static void in_child(void)
{
    if (pgo_rt_is_mapped()) {
        pgo_rt_clear_values(pgo_rt_self());
        pgo_rt_share_slot();
        /* The program may be using its FILE, whose position the two processes share. */
        if (!pgo_rt_chosen.object)
            pgo_rt_run(child_job, NULL);
    } else if (pgo_rt_chosen.counts_once) {
        bool dumped = pgo_rt_core.dumped;
        __llvm_profile_reset_counters();
        pgo_rt_core.dumped = dumped;
    }
}

void pgo_rt_watch_forks(void)
{
    if (!watches_forks && (pgo_rt_chosen.counts_once || pgo_rt_is_mapped()))
        watches_forks = !pthread_atfork(before_fork, NULL, in_child);
}

/* ---- Start-up -------------------------------------------------------------------------------- */

void __llvm_profile_set_filename(const char *pattern)
{
    pgo_rt_set_name(pattern);
    pgo_rt_watch_forks();
}

void __llvm_profile_override_default_filename(const char *pattern)
{
    pgo_rt_set_default_name(pattern, true);
    pgo_rt_watch_forks();
}

void __llvm_profile_initialize_file(void)
{
    pgo_rt_set_default_name(NULL, false);
    pgo_rt_watch_forks();
}

void __llvm_profile_initialize(void)
{
    __llvm_profile_initialize_file();
    __llvm_profile_register_write_file_atexit();
}

/* ---- Exit and unloading ----------------------------------------------------------------------
 *
 * A module writes after its own destructors, and no later: a library may be about to be unmapped,
 * and another module's destructor may crash. But those destructors may still call it, as they do
 * whenever the loader has bound an inline function to its copy. So it goes on from zero, and the
 * last module to finish has each write again if it has counted anything. */

void pgo_rt_write_for_exit(void)
{
    if (writes_at_exit)
        __llvm_profile_write_file();
    writes_at_exit = false;
}

/* Unlike a flush this makes no copy, which would cost every process time. What other threads count
 * during the write is lost, like all that they count after the exit. */
static void write_and_clear(void)
{
    static bool has_written_values;
    const pgo_rt_module *m = pgo_rt_self();
    if (has_written_values)
        pgo_rt_forget_written_values(m);
    has_written_values = false;
    if (__llvm_profile_write_file() || pgo_rt_is_mapped())
        return;
    has_written_values = true;
    pgo_rt_find_counts(m, true);
}

static void write_late_counts(void)
{
    if (!awaits_late_counts || pgo_rt_core.dumped)
        return;
    if (pgo_rt_is_mapped() || pgo_rt_find_counts(pgo_rt_self(), false))
        write_and_clear();
}

/* Whether a second write would add to the first. A trace cannot be continued, and the program may
 * close its FILE. */
static bool can_write_twice(void)
{
    const pgo_rt_module *m = pgo_rt_self();
    if (!writes_at_exit || pgo_rt_core.dumped || pgo_rt_chosen.object)
        return false;
    return m->format && !(m->version & PGO_RT_TEMPORAL);
}

static void write_and_go_on(void)
{
    if (!can_write_twice())
        return;
    writes_at_exit = false;
    awaits_late_counts = true;
    write_and_clear();
}

static void finish(void *unused)
{
    (void)unused;
    stage = PGO_RT_FINISHED;
    write_late_counts();
    bool is_last = !pgo_rt_has_other_modules || !pgo_rt_broadcast(PGO_RT_IS_UNFINISHED, 0);
    if (!is_last)
        write_and_go_on();
    pgo_rt_write_for_exit();
    if (is_last && pgo_rt_has_other_modules)
        pgo_rt_broadcast(PGO_RT_ALL_FINISHED, 0);
}

static void write_from_atexit(void *unused)
{
    (void)unused;
    write_and_go_on();
}

/* A library writes once the destructors of its globals have run. It does not wait for the loader,
 * which runs none if a constructor calls exit, and may be stopped by the executable's. */
int __llvm_profile_register_write_file_atexit(void)
{
    if (is_registered)
        return 0;
    is_registered = writes_at_exit = true;
    return pgo_rt_is_executable() ? 0 : __cxa_atexit(write_from_atexit, NULL, &__dso_handle);
}

/* glibc has it from 2.32 on. */
extern char __libc_single_threaded __attribute__((weak));

/* A job, so that no write is reading the values. They are all written, and if this is an exit and
 * the module is called again, it starts new lists. */
static int release_job(char path[PATH_MAX], const void *may_be_in_use)
{
    (void)path;
    pgo_rt_module *m = pgo_rt_self();
    /* Continuous mode keeps more than values there. Only its counters in the file go on. */
    if (pgo_rt_core.records_shift || pgo_rt_is_mapped()) {
        m->format = NULL;
        m->records = 0;
        pgo_rt_core.dumped = true;
    }
    if (!may_be_in_use)
        pgo_rt_unmap_windows();
    pgo_rt_free_outside_memory(may_be_in_use);
    pgo_rt_abandon_values(m);
    return 0;
}

/* A library's destructor cannot tell dlclose from exit, when other threads may still run its code.
 * So the executable is asked. If it lacks this runtime and has threads, that stays unknown. */
static void free_outside_memory(void)
{
    if (!pgo_rt_has_outside_memory() && !pgo_rt_has_windows())
        return;
    int program = pgo_rt_broadcast(PGO_RT_PROGRAM_STAGE, 0);
    if (program >= PGO_RT_EXITING)
        return;
    bool is_alone = &__libc_single_threaded && __libc_single_threaded;
    bool may_be_in_use = !program && !is_alone;
    pgo_rt_run(release_job, may_be_in_use ? &may_be_in_use : NULL);
}

#ifdef __GLIBC__
/* After its plain destructors, a PIE runs its remaining atexit handlers, the latest first. A
 * sanitizer's is among them, and calls _exit if it has found a leak. This puts a write before it.
 */
__attribute__((destructor)) static void precede_last_handlers(void)
{
    if (pgo_rt_is_executable())
        __cxa_atexit(write_from_atexit, NULL, &__dso_handle);
}
#endif

static void after_destructors(void)
{
    stage = PGO_RT_EXITING;
    if (!pgo_rt_is_executable()) {
        finish(NULL);
        free_outside_memory();
        return;
    }
#ifdef __GLIBC__
    write_and_go_on();
    /* What is registered now runs after the destructors of every library. */
    if (!__cxa_atexit(finish, NULL, NULL))
        return;
#endif
    finish(NULL);
}

/* The lowest number runs last, after the destructors of C++ globals and those with a priority. */
PGO_RT_HOOK(".fini_array.00000", after_destructors);

/* ---- Messages from other modules ------------------------------------------------------------- */

__attribute__((used)) int pgo_rt_receive(pgo_rt_message message, uint64_t detail)
{
    switch (message) {
    case PGO_RT_FLUSH:
        return pgo_rt_flush();
    case PGO_RT_REPORTED:
        pgo_rt_last_report = (int)detail;
        return 0;
    case PGO_RT_STARTING:
        pgo_rt_has_other_modules = true;
        return pgo_rt_tell_start_directory((char *)(uintptr_t)detail);
    case PGO_RT_PROGRAM_STAGE:
        return pgo_rt_is_executable() ? (int)stage : 0;
    case PGO_RT_IS_UNFINISHED:
        return stage != PGO_RT_FINISHED && pgo_rt_has_name();
    case PGO_RT_ALL_FINISHED:
        write_late_counts();
        return 0;
    }
    return 0;
}

PGO_RT_ANNOUNCE(pgo_rt_receive);
