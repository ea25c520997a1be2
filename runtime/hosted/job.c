#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "job.h"
#include "modules.h"
#include "os.h"

int pgo_rt_last_report;

/* The process in which a job is running. Another's number was inherited through a fork. */
static unsigned busy_process;

/* The running job's. It would not fit on a signal handler's stack. */
PGO_RT_LARGE char pgo_rt_job_path[PATH_MAX];

typedef struct {
    pgo_rt_job *job;
    const void *argument;
    int error;
} job_call;

static int run_in_helper(void *context)
{
    enum { DESCRIPTORS_NEEDED = 4 };
    job_call *call = context;
    for (long fd = 0; fd <= DESCRIPTORS_NEEDED; fd++)
        if (fd != STDERR_FILENO)
            PGO_RT_CALL(close, fd);
    pgo_rt_owns_descriptors = true;
    call->error = call->job(pgo_rt_job_path, call->argument);
    pgo_rt_owns_descriptors = false;
    return 0;
}

/* The program has used up its descriptors, and none of them is ours to close. So the job is given
 * to a thread with a copy of the descriptor table, where closing some harms nothing. The caller
 * is suspended until that thread ends, and lends it its errno. A sandbox may also have lowered the
 * limit to nothing, so that is raised meanwhile as far as it may be. */
static void run_with_own_descriptors(job_call *call)
{
    enum { STACK_SIZE = 64 * 1024 };
    uint8_t *stack = pgo_rt_map(STACK_SIZE);
    if (!stack)
        return;
    uint64_t limits[2] = {0};
    PGO_RT_CALL(prlimit64, 0L, (long)RLIMIT_NOFILE, NULL, limits);
    uint64_t raised[2] = {limits[1], limits[1]};
    bool is_low = limits[0] < 8 && limits[0] < limits[1];
    if (is_low)
        PGO_RT_CALL(prlimit64, 0L, (long)RLIMIT_NOFILE, raised, NULL);
    clone(run_in_helper, stack + STACK_SIZE,
          CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, call);
    if (is_low)
        PGO_RT_CALL(prlimit64, 0L, (long)RLIMIT_NOFILE, limits, NULL);
    pgo_rt_unmap(stack, STACK_SIZE);
}

static void report(int error)
{
    if (error == PGO_RT_MISMATCH)
        pgo_rt_say("Error: Runtime and instrumentation version mismatch : use one LLVM release, "
                   "13 to 23",
                   NULL, NULL);
    else if (error == PGO_RT_UNALIGNED)
        pgo_rt_say("Error: %c cannot map counters in a shared page; saving at exit. "
                   "Link the runtime last or use -T pgokit_rt.ld",
                   NULL, NULL);
    else
        pgo_rt_say("Error: Failed to write file \"@\": @", pgo_rt_job_path,
                   error == -EBADMSG ? "Invalid profile data to merge" : strerror(-error));
}

static void take_turn(void)
{
    unsigned self = pgo_rt_pid();
    while (__atomic_exchange_n(&busy_process, self, __ATOMIC_ACQUIRE) == self)
        pgo_rt_sleep(1000);
}

/* Takes back the signals that a failed write raised. */
static void discard_signals(void)
{
    const long no_time[2] = {0};
    const uint64_t raised = PGO_RT_WRITE_SIGNALS;
    while (PGO_RT_CALL(rt_sigtimedwait, &raised, NULL, no_time, sizeof raised) > 0)
        continue;
}

static void run_once(job_call *call)
{
    uint64_t all = UINT64_MAX, mask;
    PGO_RT_CALL(rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    /* A child that asked to be killed with its parent often exits at the same moment. */
    int parent_death = 0;
    PGO_RT_CALL(prctl, PR_GET_PDEATHSIG, &parent_death);
    if (parent_death == SIGKILL)
        PGO_RT_CALL(prctl, PR_SET_PDEATHSIG, 0L);

    take_turn();
    pgo_rt_program_mask = mask;
    pgo_rt_job_path[0] = 0;
    call->error = call->job(pgo_rt_job_path, call->argument);
    if (call->error == -EMFILE)
        run_with_own_descriptors(call);
    /* A cause is reported once, though each module and each later write may meet it again. */
    bool has_failed = call->error && call->error != PGO_RT_BUSY;
    bool is_news = has_failed && call->error != pgo_rt_last_report;
    if (is_news)
        report(call->error);
    __atomic_store_n(&busy_process, 0, __ATOMIC_RELEASE);
    if (is_news)
        pgo_rt_broadcast(PGO_RT_REPORTED, (uint64_t)call->error);
    if (has_failed)
        discard_signals();

    if (parent_death == SIGKILL)
        PGO_RT_CALL(prctl, PR_SET_PDEATHSIG, (long)SIGKILL);
    PGO_RT_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

int pgo_rt_run(pgo_rt_job *job, const void *argument)
{
    int saved_errno = errno;
    job_call call = {job, argument, PGO_RT_BUSY};
    while (call.error == PGO_RT_BUSY)
        run_once(&call);
    errno = saved_errno;
    return call.error ? -1 : 0;
}
