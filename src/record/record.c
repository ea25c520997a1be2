#include "record/record.h"

#include "record/launch.h"
#include "record/software.h"

#include <poll.h>
#include <sys/resource.h>

/* The longest sleep, in nanoseconds: how late the end of an attached process may be seen. */
enum { NAP = 100000000 };

typedef struct recorder {
    const pgo_record_options *options;
    pgo_record_result *result;
    pgo_perf_writer writer;
    pgo_signals signals;
    pgo_launch launch;
    pgo_threads threads;
    pgo_sampler sampler;
    pgo_software *software; /* or NULL */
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

static bool open_source(recorder *r, pgo_record_source source, pgo_failure *err)
{
    pgo_record_options options = *r->options;
    options.source = source;
    if (pgo_sampler_open(&r->sampler, &pgo_this_kernel, &options, &r->threads, err) &&
        source == PGO_SOURCE_SOFTWARE)
        r->software = pgo_software_start(&r->sampler, r->options, &r->writer, err);
    if (!pgo_ok(err))
        pgo_sampler_close(&r->sampler);
    return pgo_ok(err);
}

static bool open_best_source(recorder *r, pgo_failure *err)
{
    static const pgo_record_source best_first[] = {PGO_SOURCE_BRANCHES, PGO_SOURCE_SOFTWARE,
                                                   PGO_SOURCE_CYCLES, PGO_SOURCE_TIMER};
    if (r->options->source != PGO_SOURCE_AUTO)
        return open_source(r, r->options->source, err);
    for (size_t i = 0; i < PGO_COUNT(best_first); i++) {
        pgo_failure_clear(err);
        if (open_source(r, best_first[i], err))
            return true;
    }
    return false;
}

static bool find_threads(recorder *r, pgo_failure *err)
{
    if (!r->options->command)
        return pgo_list_threads(r->options->pid, &r->threads, err);
    if (!pgo_launch_prepare(&r->launch, r->options, &r->signals, err))
        return false;
    return PGO_PUSH(&r->threads, err, r->launch.pid);
}

static bool start(recorder *r, pgo_failure *err)
{
    const pgo_record_options *options = r->options;
    if (!find_threads(r, err))
        return false;
    allow_many_files();
    if (!open_best_source(r, err))
        return false;
    pgo_sampler_announce(&r->sampler, options);
    pgo_perf_write_event(&r->writer, &r->sampler.attr);
    if (!options->command)
        return pgo_perf_write_process(&r->writer, &r->threads, err);
    r->result->has_run = true;
    return pgo_launch_release(&r->launch, options->command[0], err);
}

static bool is_over(recorder *r)
{
    bool is_signalled = pgo_signals_pass(&r->signals, r->launch.pid);
    return r->options->command ? pgo_launch_reap(&r->launch, false, &r->result->wait_status)
                               : is_signalled || pgo_events_have_ended(&r->sampler.events);
}

static void collect(recorder *r, pgo_failure *err)
{
    size_t rings = r->sampler.events.rings.count;
    struct pollfd *waits = PGO_NEW(struct pollfd, rings + 1, err);
    if (!waits)
        return;
    for (size_t i = 0; i < rings; i++)
        waits[i] = (struct pollfd){r->sampler.events.rings.items[i].fd, POLLIN};
    waits[rings] = (struct pollfd){r->signals.fd, POLLIN};
    double duration = r->options->duration;
    uint64_t now = pgo_record_time();
    uint64_t end = duration > 0 && duration < 1e9 ? now + (uint64_t)(duration * 1e9) : UINT64_MAX;
    for (uint64_t due = now, round_start = now; now < end && pgo_ok(err); now = pgo_record_time()) {
        uint64_t until = pgo_min(pgo_min(due, end), now + NAP);
        ppoll(waits, rings + 1, &(struct timespec){0, (long)(until - pgo_min(now, until))}, NULL);
        due = UINT64_MAX;
        if (r->software)
            due = pgo_software_run(r->software, err);
        else
            pgo_sampler_drain(&r->sampler, &r->writer);
        /* A ring whose first thread has ended is always ready, and is left to the naps. */
        for (size_t i = 0; i < rings; i++)
            if (waits[i].revents & POLLHUP)
                waits[i].fd = -1;
        /* A look is ready some time after its sample, and must not come two rounds late. */
        if (!r->software || now >= round_start + NAP) {
            pgo_perf_end_round(&r->writer);
            round_start = now;
        }
        if (is_over(r))
            break;
    }
    free(waits);
}

static void finish(recorder *r)
{
    const pgo_observer *observer = r->options->observer;
    if (r->software)
        pgo_software_finish(r->software);
    pgo_sampler_drain(&r->sampler, &r->writer);
    pgo_sampler_close(&r->sampler);
    r->result->samples = r->writer.samples;
    r->result->lost = r->writer.lost;
    r->result->bytes = r->writer.data_size;
    if (pgo_perf_writer_close(&r->writer) && r->writer.throttles)
        pgo_warn(observer, "the kernel paused the sampling %" PRIu64 " times; lower --frequency",
                 r->writer.throttles);
}

bool pgo_make_recording(const pgo_record_options *options, pgo_record_result *result,
                        pgo_failure *err)
{
    recorder r = {.options = options, .result = result};
    *result = (pgo_record_result){0};
    if (!pgo_perf_writer_open(&r.writer, options->output, err))
        return pgo_output_close(&r.writer.output);
    if (pgo_signals_catch(&r.signals, err) && start(&r, err))
        collect(&r, err);
    finish(&r);
    /* A command outlives its sampling when the duration is over, or the disk is full. */
    while (!pgo_launch_reap(&r.launch, !result->has_run, &result->wait_status)) {
        poll(&(struct pollfd){r.signals.fd, POLLIN}, 1, NAP / 1000000);
        pgo_signals_pass(&r.signals, r.launch.pid);
    }
    pgo_signals_release(&r.signals);
    free(r.threads.items);
    return pgo_ok(err);
}
