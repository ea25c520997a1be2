#include "record/events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void close_from(pgo_events *events, size_t first)
{
    while (events->fds.count > first)
        close(events->fds.items[--events->fds.count]);
}

static void share_ring(pgo_events *events, size_t first, pgo_failure *err)
{
    pgo_ring *ring = &events->rings.items[events->rings.count];
    if (!pgo_ring_map(ring, events->fds.items[first], events->ring_size, events->ring_kind, err))
        return;
    events->rings.count++;
    for (size_t i = first + 1; i < events->fds.count && pgo_ok(err); i++)
        if (ioctl(events->fds.items[i], PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
            pgo_failure_set_errno(err, "cannot share a buffer for samples");
}

int pgo_events_open(pgo_events *events, const struct perf_event_attr *attr, int cpu,
                    pgo_failure *err)
{
    size_t first = events->fds.count;
    if (!PGO_RESERVE(&events->fds, first + events->threads->count, err) ||
        !PGO_RESERVE(&events->rings, events->rings.count + 1, err))
        return 0;
    for (size_t i = 0; i < events->threads->count; i++) {
        int fd = events->kernel->open_event(attr, events->threads->items[i], cpu), cause = errno;
        if (fd >= 0) {
            events->fds.items[events->fds.count++] = fd;
        } else if (cause != ESRCH) {
            close_from(events, first);
            return cause;
        }
    }
    if (events->fds.count == first)
        return ESRCH;
    share_ring(events, first, err);
    return 0;
}

bool pgo_events_have_ended(const pgo_events *events)
{
    for (size_t i = 0; i < events->fds.count; i++) {
        struct pollfd event = {events->fds.items[i]};
        if (poll(&event, 1, 0) != 1)
            return false;
    }
    return true;
}

void pgo_events_close(pgo_events *events)
{
    for (size_t i = 0; i < events->rings.count; i++)
        pgo_ring_unmap(&events->rings.items[i]);
    close_from(events, 0);
    free(events->rings.items);
    free(events->fds.items);
    *events = (pgo_events){events->kernel, events->threads, events->ring_size, events->ring_kind};
}

bool pgo_explain_refusal(int cause, const char *what, bool is_hardware, pgo_failure *err)
{
    long paranoia = pgo_kernel_setting("kernel/perf_event_paranoid", 2);
    errno = cause;
    pgo_failure_set_errno(err, "the kernel refuses to sample with %s", what);
    if (cause == EMFILE)
        pgo_failure_advise(err, "each thread takes files on each processor, so raise ulimit -n");
    else if (cause == ESRCH)
        pgo_failure_advise(err, "the process has ended, so attach while it runs");
    else if (cause == EBUSY)
        pgo_failure_advise(err, "another profiler has the counters, so use --source=timer");
    else if ((cause == EACCES || cause == EPERM) && paranoia > 2)
        pgo_failure_advise(err,
                           "kernel.perf_event_paranoid is %ld, so run: sudo sysctl "
                           "kernel.perf_event_paranoid=2",
                           paranoia);
    else if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        pgo_failure_advise(err, "the process must be yours, and a container must allow "
                                "perf_event_open (docker run --cap-add PERFMON)");
    else if (is_hardware)
        pgo_failure_advise(err, "this machine lacks it, so use --source=auto");
    else
        pgo_failure_advise(err, "it needs Linux 4.3 or later with CONFIG_PERF_EVENTS");
    return false;
}
