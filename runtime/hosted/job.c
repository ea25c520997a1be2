#include <link.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "job.h"
#include "continuous.h"
#include "os.h"

#define NOTE_OWNER "pgokit"
enum { NOTE_TYPE = 1 };

__asm__(".pushsection .note.pgokit,\"a\",%note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".asciz \"" NOTE_OWNER "\"\n"
        ".balign 4\n"
        ".long pgo_rt_answer - .\n"
        ".popsection");

/* The process in which a job is running. Another's number was inherited through a fork. */
static unsigned busy_process;
static uint64_t last_report;

__attribute__((used)) int pgo_rt_answer(pgo_rt_message message, uint64_t detail)
{
    if (message == PGO_RT_REPORTED)
        last_report = detail;
    return message == PGO_RT_FLUSH ? pgo_rt_flush() : 0;
}

typedef struct {
    pgo_rt_message message;
    uint64_t detail;
    int status;
} letter;

static int deliver(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    letter *l = context;
    pgo_rt_span note;
    if (!pgo_rt_find_note(module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum, NOTE_OWNER,
                          NOTE_TYPE, &note))
        return 0;
    uintptr_t address = (uintptr_t)note.at + (uintptr_t)(intptr_t) * (const int32_t *)note.at;
    if (address != (uintptr_t)pgo_rt_answer)
        l->status |= ((int (*)(pgo_rt_message, uint64_t))address)(l->message, l->detail);
    return 0;
}

int pgo_rt_tell_others(pgo_rt_message message, uint64_t detail)
{
    letter l = {message, detail, 0};
    dl_iterate_phdr(deliver, &l);
    return l.status;
}

/* A cause is reported once, though each module and each later write may meet it again. */
static void report(int error, const char *path)
{
    uint64_t cause = (uint64_t)error;
    if (cause == last_report)
        return;
    last_report = cause;
    pgo_rt_tell_others(PGO_RT_REPORTED, cause);
    if (error == PGO_RT_MISMATCH)
        pgo_rt_say("Error: Runtime and instrumentation version mismatch : use one LLVM release, "
                   "13 to 22",
                   NULL, NULL);
    else if (error == PGO_RT_UNALIGNED)
        pgo_rt_say("Error: %c cannot map counters in a shared page; saving at exit. "
                   "Link the runtime last or use -T pgokit_rt.ld",
                   NULL, NULL);
    else
        pgo_rt_say("Error: Failed to write file \"@\": @", path,
                   error == -EBADMSG ? "Invalid profile data to merge" : strerror(-error));
}

static void take_turn(void)
{
    const long millisecond[2] = {0, 1000000};
    unsigned self = pgo_rt_pid();
    while (__atomic_exchange_n(&busy_process, self, __ATOMIC_ACQUIRE) == self)
        PGO_RT_CALL(nanosleep, millisecond, NULL);
}

/* Takes back the signals that a failed write raised. */
static void discard_signals(void)
{
    const long no_time[2] = {0};
    const uint64_t raised = 1 << (SIGXFSZ - 1) | 1 << (SIGPIPE - 1);
    while (PGO_RT_CALL(rt_sigtimedwait, &raised, NULL, no_time, sizeof raised) > 0)
        continue;
}

int pgo_rt_run(pgo_rt_job *job, const void *argument)
{
    int saved_errno = errno, parent_death = 0;
    uint64_t all = UINT64_MAX, mask;
    PGO_RT_CALL(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    /* A child that asked to be killed with its parent often exits at the same moment. */
    PGO_RT_CALL(prctl, PR_GET_PDEATHSIG, &parent_death);
    if (parent_death == SIGKILL)
        PGO_RT_CALL(prctl, PR_SET_PDEATHSIG, 0L);

    char path[PATH_MAX];
    path[0] = 0;
    take_turn();
    int error = job(path, argument);
    __atomic_store_n(&busy_process, 0, __ATOMIC_RELEASE);
    if (error) {
        report(error, path);
        discard_signals();
    }

    if (parent_death == SIGKILL)
        PGO_RT_CALL(prctl, PR_SET_PDEATHSIG, (long)SIGKILL);
    PGO_RT_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    errno = saved_errno;
    return error ? -1 : 0;
}
