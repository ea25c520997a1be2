#include "record/tracer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

bool pgo_tracer_start(pgo_tracer *tracer, const pgo_sampler *sampler, const pgo_threads *threads,
                      pgo_failure *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return pgo_fail_errno(err, "cannot start the tracer");
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        _exit(!pgo_follow(ends[1], sampler, threads));
    }
    if (pid < 0)
        pgo_failure_set_errno(err, "cannot start the tracer");
    close(ends[1]);
    *tracer = (pgo_tracer){pid < 0 ? 0 : pid, ends[0]};
    if (pgo_ok(err) && recv(tracer->channel, err, sizeof *err, 0) != sizeof *err)
        pgo_failure_set(err, PGO_SYSTEM, "the tracer died as it started");
    return pgo_ok(err);
}

static void receive(pgo_tracer *tracer, pgo_perf_writer *writer, int flags)
{
    uint64_t record[(UINT16_MAX + 1) / 8];
    while (tracer->channel >= 0) {
        ssize_t size = recv(tracer->channel, record, sizeof record, flags);
        if (size > 0) {
            pgo_perf_write_record(writer, (const void *)record);
        } else if (size < 0 && errno == EAGAIN) {
            return;
        } else if (size == 0 || errno != EINTR) {
            close(tracer->channel);
            tracer->channel = -1;
        }
    }
}

void pgo_tracer_drain(pgo_tracer *tracer, pgo_perf_writer *writer)
{
    receive(tracer, writer, MSG_DONTWAIT);
}

bool pgo_tracer_stop(pgo_tracer *tracer, pgo_perf_writer *writer)
{
    if (tracer->channel >= 0)
        shutdown(tracer->channel, SHUT_WR);
    receive(tracer, writer, 0);
    int status = 0;
    if (tracer->pid)
        waitpid(tracer->pid, &status, 0);
    tracer->pid = 0;
    return status == 0;
}
