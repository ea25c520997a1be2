/* The tracer's own process.
 *
 * PTRACE_INTERRUPT would cut a thread's system call short. Instead each thread has a timer that
 * fires only in user mode and sends it SIGSTOP, which it can neither block nor see, as we take the
 * signal away. */
#include "record/tracer.h"

#include "base/map.h"
#include "base/workers.h"
#include "record/lookahead/lookahead.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct thread {
    pid_t id, process;
    int timer; /* or -1 */
} thread;

typedef struct follower {
    int channel;
    bool with_stacks, is_ending;
    uint64_t period, ticks;
    unsigned processors;
    PGO_VEC(thread) threads;
    pgo_lookahead *lookahead;
    pgo_failure err;
} follower;

/* Random, so as not to keep step with the program; and longer when more threads can run at once
 * than we could serve. */
static uint64_t next_period(follower *f)
{
    enum { THREADS_SERVED = 4 };
    uint64_t period = f->period *
                      pgo_max(THREADS_SERVED, pgo_min(f->threads.count, f->processors)) /
                      THREADS_SERVED;
    return period / 2 + pgo_hash_u64(++f->ticks) % period;
}

static int open_timer(follower *f, pid_t id)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = next_period(f),
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    struct f_owner_ex owner = {F_OWNER_TID, id};
    int fd = pgo_open_event(&attr, id, -1);
    if (fd >= 0 && (fcntl(fd, F_SETOWN_EX, &owner) != 0 || fcntl(fd, F_SETSIG, SIGSTOP) != 0 ||
                    fcntl(fd, F_SETFL, O_ASYNC) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static thread *find(follower *f, pid_t id)
{
    for (size_t i = 0; i < f->threads.count; i++)
        if (f->threads.items[i].id == id)
            return &f->threads.items[i];
    return NULL;
}

/* A thread for which there is no memory or timer merely goes unsampled. */
static void adopt(follower *f, pid_t id)
{
    if (f->is_ending || find(f, id) || !PGO_RESERVE(&f->threads, f->threads.count + 1, &f->err))
        return;
    thread new = {id, (pid_t)pgo_thread_status(id, "Tgid", 10), open_timer(f, id)};
    f->threads.items[f->threads.count++] = new;
}

static void forget(follower *f, pid_t id)
{
    thread *t = find(f, id);
    if (t && t->timer >= 0)
        close(t->timer);
    if (t)
        *t = f->threads.items[--f->threads.count];
}

static void send_sample(follower *f, const thread *t, const pgo_burst *burst)
{
    uint64_t words[8 + PGO_BURST_FRAMES + 3 * PGO_BURST_BRANCHES], *at = words + 1;
    *at++ = burst->stack[0];
    memcpy(at++, (pid_t[]){t->process, t->id}, sizeof *at);
    *at++ = pgo_record_time();
    *at++ = f->period;
    if (f->with_stacks) {
        *at++ = burst->depth + 1;
        *at++ = PERF_CONTEXT_USER;
        at = mempcpy(at, burst->stack, burst->depth * sizeof *at);
    }
    *at++ = burst->count;
    for (size_t i = burst->count; i--; *at++ = 0)
        at = mempcpy(at, &burst->branches[i], sizeof(pgo_branch));
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                                       (uint16_t)((size_t)(at - words) * sizeof *at)};
    memcpy(words, &header, sizeof header);
    send(f->channel, words, header.size, MSG_NOSIGNAL);
}

static void sample(follower *f, pid_t id)
{
    const thread *t = f->is_ending ? NULL : find(f, id);
    pgo_burst burst;
    burst.count = 0;
    if (t) {
        pgo_look_ahead(f->lookahead, id, f->with_stacks, &burst);
        ioctl(t->timer, PERF_EVENT_IOC_PERIOD, &(uint64_t){next_period(f)});
    }
    ptrace(PTRACE_CONT, id, NULL, NULL);
    if (burst.count)
        send_sample(f, t, &burst);
}

/* A traced thread is woken even by signals that it ignores, and a few calls then fail with EINTR.
 * The kernel's ERESTARTNOHAND gives EINTR only if a handler runs, and otherwise calls again. */
static void mend_interruption(pid_t id)
{
#ifdef __x86_64__
    enum { RESTART_UNLESS_HANDLED = 514 };
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, id, NULL, &r) == 0 && (long long)r.orig_rax >= 0 &&
        (long long)r.rax == -EINTR && r.orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, id, offsetof(struct user, regs.rax), -(long)RESTART_UNLESS_HANDLED);
#endif
    (void)id;
}

static void handle_signal(follower *f, pid_t id, int number)
{
    siginfo_t info;
    mend_interruption(id);
    if (number == SIGSTOP && ptrace(PTRACE_GETSIGINFO, id, NULL, &info) == 0 &&
        info.si_code == POLL_IN)
        sample(f, id);
    else
        ptrace(PTRACE_CONT, id, NULL, (long)number);
}

static void handle_stop(follower *f, pid_t id, int status)
{
    int event = status >> 16, number = WSTOPSIG(status);
    unsigned long former;
    /* A thread that calls exec takes the id of its process. */
    if (event == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, id, NULL, &former) == 0 &&
        (pid_t)former != id) {
        forget(f, (pid_t)former);
        forget(f, id);
    }
    adopt(f, id);
    if (event == 0)
        handle_signal(f, id, number);
    else if (event == PTRACE_EVENT_STOP && number != SIGTRAP) /* by job control */
        ptrace(PTRACE_LISTEN, id, NULL, NULL);
    else
        ptrace(PTRACE_CONT, id, NULL, NULL);
}

static void handle_all(follower *f)
{
    int status;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            handle_stop(f, id, status);
        else
            forget(f, id);
    }
}

static bool seize(follower *f, pid_t id)
{
    const long follow =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
    if (ptrace(PTRACE_SEIZE, id, NULL, follow) == 0) {
        adopt(f, id);
    } else if (errno != ESRCH && pgo_thread_status(id, "TracerPid", 10) != (uint64_t)getpid()) {
        pgo_failure_set_errno(&f->err, "the kernel refuses to trace process %d", id);
        pgo_failure_advise(&f->err, "it must not be under a debugger, and --pid needs sudo sysctl "
                                    "kernel.yama.ptrace_scope=0; or use --source=auto");
    }
    return pgo_ok(&f->err);
}

/* A SIGSTOP of ours that arrived after we had gone would stop the program for good. */
static void let_go(follower *f)
{
    enum { MAX_MILLISECONDS = 2000 };
    f->is_ending = true;
    for (size_t i = 0; i < f->threads.count; i++) {
        close(f->threads.items[i].timer);
        f->threads.items[i].timer = -1;
    }
    bool is_pending = true;
    for (int waited = 0; is_pending && waited < MAX_MILLISECONDS; waited++) {
        is_pending = false;
        for (size_t i = 0; i < f->threads.count; i++)
            is_pending |=
                pgo_thread_status(f->threads.items[i].id, "SigPnd", 16) >> (SIGSTOP - 1) & 1;
        handle_all(f);
        poll(NULL, 0, is_pending);
    }
}

bool pgo_follow(int channel, const pgo_sampler *sampler, const pgo_threads *threads)
{
    follower f = {.channel = channel,
                  .with_stacks = sampler->attr.sample_type & PERF_SAMPLE_CALLCHAIN,
                  .period = 1000000000 / sampler->frequency,
                  .processors = pgo_worker_count(0, SIZE_MAX)};
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    struct pollfd waits[] = {{signalfd(-1, &signals, SFD_NONBLOCK), POLLIN}, {channel, POLLIN}};
    if (waits[0].fd < 0)
        pgo_failure_set_errno(&f.err, "cannot start the tracer");
    f.lookahead = pgo_lookahead_new(&f.err);
    for (size_t i = 0; i < threads->count && pgo_ok(&f.err); i++)
        seize(&f, threads->items[i]);
    send(channel, &f.err, sizeof f.err, MSG_NOSIGNAL);
    while (pgo_ok(&f.err) && !waits[1].revents && poll(waits, PGO_COUNT(waits), -1) != 0) {
        struct signalfd_siginfo unused;
        if (read(waits[0].fd, &unused, sizeof unused) > 0)
            handle_all(&f);
    }
    let_go(&f);
    free(f.threads.items);
    pgo_lookahead_free(f.lookahead);
    return pgo_ok(&f.err);
}
