#include "record/launch.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

bool pgo_signals_catch(pgo_signals *signals, pgo_failure *err)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < PGO_COUNT(caught); i++)
        sigaddset(&set, caught[i]);
    sigprocmask(SIG_BLOCK, &set, &signals->old_mask);
    /* If our parent left it ignored, the command's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->old_child_action);
    signals->fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return signals->fd >= 0 || pgo_fail_errno(err, "cannot catch signals");
}

static void restore(const pgo_signals *signals)
{
    sigaction(SIGCHLD, &signals->old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
}

void pgo_signals_release(pgo_signals *signals)
{
    if (signals->fd >= 0) {
        pgo_signals_pass(signals, 0);
        close(signals->fd);
    }
    restore(signals);
}

bool pgo_signals_pass(const pgo_signals *signals, pid_t command)
{
    bool has_any = false;
    for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof info) > 0;) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        has_any = true;
        /* The terminal's keys signal the whole group, so the command already has them. */
        if (command && (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
            kill(command, (int)info.ssi_signo);
    }
    return has_any;
}

static _Noreturn void run_when_released(int gate, const pgo_record_options *options,
                                        const pgo_signals *signals)
{
    if (strcmp(options->output, "-") == 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    char byte = 0;
    if (write(gate, &byte, 1) != 1 || read(gate, &byte, 1) != 1)
        _exit(1);
    restore(signals);
    execvp(options->command[0], options->command);
    int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? 127 : 126);
}

bool pgo_launch_prepare(pgo_launch *launch, const pgo_record_options *options,
                        const pgo_signals *signals, pgo_failure *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return pgo_fail_errno(err, "cannot start %s", options->command[0]);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_when_released(ends[1], options, signals);
    }
    if (pid < 0) {
        pgo_failure_set_errno(err, "cannot start %s", options->command[0]);
        close(ends[0]);
    } else {
        *launch = (pgo_launch){pid, ends[0]};
    }
    close(ends[1]);
    char ready;
    return pgo_ok(err) && (read(launch->gate, &ready, 1) == 1 ||
                           pgo_fail(err, PGO_SYSTEM, "%s died as it started", options->command[0]));
}

bool pgo_launch_release(pgo_launch *launch, const char *name, pgo_failure *err)
{
    int cause;
    send(launch->gate, "", 1, MSG_NOSIGNAL);
    if (read(launch->gate, &cause, sizeof cause) == sizeof cause) {
        errno = cause;
        pgo_failure_set_errno(err, "cannot run %s", name);
    }
    close(launch->gate);
    launch->gate = -1;
    return pgo_ok(err);
}

bool pgo_launch_reap(pgo_launch *launch, bool waits, int *wait_status)
{
    if (launch->pid && waits && launch->gate >= 0) {
        close(launch->gate);
        launch->gate = -1;
    }
    if (launch->pid && waitpid(launch->pid, wait_status, waits ? 0 : WNOHANG) != 0)
        launch->pid = 0;
    return launch->pid == 0;
}
