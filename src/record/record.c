#include "record/record.h"

#include "record/launch.h"
#include "record/tracer.h"

#include <poll.h>
#include <sys/resource.h>

/* The longest sleep, in milliseconds: how late the end of an attached process may be seen. */
enum { NAP = 100 };

typedef struct recorder {
    const pgo_record_options *options;
    pgo_record_result *result;
    pgo_perf_writer writer;
    pgo_signals signals;
    pgo_launch launch;
    pgo_sampler sampler;
    pgo_tracer tracer;
} recorder;

/* Threads times processors is often more than the usual 1024. The command keeps its own limit. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool start(recorder *r, pgo_threads *threads, pgo_failure *err)
{
    const pgo_record_options *options = r->options;
    if (options->command ? !pgo_launch_prepare(&r->launch, options, &r->signals, err) ||
                               !PGO_PUSH(threads, err, r->launch.pid)
                         : !pgo_list_threads(options->pid, threads, err))
        return false;
    allow_many_files();
    if (!pgo_sampler_open(&r->sampler, options, threads, err))
        return false;
    pgo_perf_write_event(&r->writer, &r->sampler.attr);
    if (!options->command &&
        !pgo_perf_write_process(&r->writer, (pid_t)pgo_thread_status(options->pid, "Tgid", 10),
                                err))
        return false;
    if (options->source == PGO_SOURCE_SOFTWARE &&
        !pgo_tracer_start(&r->tracer, &r->sampler, threads, err))
        return false;
    r->result->has_run = options->command != NULL;
    return !options->command || pgo_launch_release(&r->launch, options->command[0], err);
}

/* Whether an attached process and all that it started have ended. */
static bool have_all_ended(const pgo_sampler *sampler)
{
    for (size_t i = 0; i < sampler->events.count; i++) {
        struct pollfd event = {sampler->events.items[i]};
        if (poll(&event, 1, 0) != 1)
            return false;
    }
    return true;
}

static bool is_over(recorder *r)
{
    bool is_signalled = pgo_signals_pass(&r->signals, r->launch.pid);
    return r->options->command ? pgo_launch_reap(&r->launch, false, &r->result->wait_status)
                               : is_signalled || have_all_ended(&r->sampler);
}

static void collect(recorder *r, pgo_failure *err)
{
    size_t rings = r->sampler.rings.count;
    struct pollfd *waits = PGO_NEW(struct pollfd, rings + 2, err);
    if (!waits)
        return;
    for (size_t i = 0; i < rings; i++)
        waits[i] = (struct pollfd){r->sampler.rings.items[i].fd, POLLIN};
    waits[rings] = (struct pollfd){r->signals.fd, POLLIN};
    double duration = r->options->duration;
    uint64_t now = pgo_record_time();
    uint64_t end = duration > 0 && duration < 1e9 ? now + (uint64_t)(duration * 1e9) : UINT64_MAX;
    for (; now < end && pgo_ok(err) && !is_over(r); now = pgo_record_time()) {
        waits[rings + 1] = (struct pollfd){r->tracer.channel, POLLIN};
        poll(waits, rings + 2, (int)pgo_min(NAP, (end - now) / 1000000 + 1));
        /* A ring whose first thread has ended is always ready, and is left to the naps. */
        for (size_t i = 0; i < rings; i++)
            if (waits[i].revents & POLLHUP)
                waits[i].fd = -1;
        pgo_sampler_drain(&r->sampler, &r->writer);
        pgo_tracer_drain(&r->tracer, &r->writer);
        pgo_perf_end_round(&r->writer);
    }
    free(waits);
}

static void finish(recorder *r, pgo_failure *err)
{
    const pgo_observer *observer = r->options->observer;
    if (!pgo_tracer_stop(&r->tracer, &r->writer) && pgo_ok(err))
        pgo_warn(observer, "the tracer died, so the recording stops short; the program went on");
    pgo_sampler_drain(&r->sampler, &r->writer);
    pgo_sampler_close(&r->sampler);
    r->result->samples = r->writer.samples;
    r->result->lost = r->writer.lost;
    r->result->bytes = r->writer.data_size;
    if (pgo_perf_writer_close(&r->writer) && r->writer.throttles)
        pgo_warn(observer, "the kernel paused the sampling %" PRIu64 " times; lower --frequency",
                 r->writer.throttles);
}

bool pgo_record(const pgo_record_options *options, pgo_record_result *result, pgo_failure *err)
{
    recorder r = {.options = options, .result = result, .tracer.channel = -1};
    pgo_threads threads = {0};
    *result = (pgo_record_result){0};
    if (!pgo_output_open(&r.writer.output, options->output, err))
        return pgo_output_close(&r.writer.output);
    if (pgo_signals_catch(&r.signals, err) && start(&r, &threads, err))
        collect(&r, err);
    finish(&r, err);
    /* A command outlives its sampling when the duration is over, or the disk is full. */
    while (!pgo_launch_reap(&r.launch, !result->has_run, &result->wait_status)) {
        poll(&(struct pollfd){r.signals.fd, POLLIN}, 1, NAP);
        pgo_signals_pass(&r.signals, r.launch.pid);
    }
    pgo_signals_release(&r.signals);
    free(threads.items);
    return pgo_ok(err);
}
