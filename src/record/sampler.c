#include "record/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* What the kernel's default allows any user for each processor. */
enum { RING_SIZE = 512 << 10 };

/* A sample can cost 40 us in a virtual machine, and a look ahead 500 us. The frequencies are prime,
 * so as not to keep step with the program. */
static const struct source {
    uint32_t type;
    uint64_t config;
    unsigned frequency;
    const char *name;
} sources[] = {
    [PGO_SOURCE_BRANCHES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 2003,
                             "the processor's branch records"},
    [PGO_SOURCE_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 4001, "the cycle counter"},
    [PGO_SOURCE_TIMER] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 2003, "the timer"},
    [PGO_SOURCE_SOFTWARE] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 251,
                             "branches observed in software"},
};

int pgo_open_event(const struct perf_event_attr *attr, pid_t thread, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void choose(pgo_sampler *sampler, const pgo_record_options *options,
                   pgo_record_source source)
{
    bool has_branches = source == PGO_SOURCE_BRANCHES || source == PGO_SOURCE_SOFTWARE;
    sampler->source = source;
    sampler->frequency = (unsigned)pgo_min(
        options->frequency ? options->frequency : sources[source].frequency,
        (uint64_t)pgo_kernel_setting("kernel/perf_event_max_sample_rate", INT32_MAX));
    sampler->attr = (struct perf_event_attr){
        .type = sources[source].type,
        .size = sizeof sampler->attr,
        .config = sources[source].config,
        .sample_freq = sampler->frequency,
        .freq = 1,
        .sample_type = PGO_RECORDED_FIELDS | (options->with_stacks ? PERF_SAMPLE_CALLCHAIN : 0) |
                       (has_branches ? PERF_SAMPLE_BRANCH_STACK : 0),
        .branch_sample_type = has_branches ? PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER : 0,
        .disabled = options->command != NULL,
        .enable_on_exec = options->command != NULL,
        .inherit = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_guest = 1,
        .exclude_callchain_kernel = 1,
        .mmap = 1,
        .mmap2 = 1,
        .build_id = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = RING_SIZE / 4,
    };
}

static int open_one(pgo_sampler *sampler, pid_t thread, int cpu)
{
    struct perf_event_attr attr = sampler->attr;
    if (sampler->source == PGO_SOURCE_SOFTWARE) {
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.sample_type = PGO_RECORDED_FIELDS;
        attr.branch_sample_type = 0;
    }
    int fd = pgo_open_event(&attr, thread, cpu);
    if (fd >= 0 || errno != EINVAL || !attr.build_id)
        return fd;
    sampler->attr.build_id = attr.build_id = 0; /* Linux before 5.12 */
    return pgo_open_event(&attr, thread, cpu);
}

static bool explain_refusal(const pgo_sampler *sampler, pgo_failure *err)
{
    int cause = errno;
    long paranoia = pgo_kernel_setting("kernel/perf_event_paranoid", 2);
    errno = cause;
    pgo_failure_set_errno(err, "the kernel refuses to sample with %s",
                          sources[sampler->source].name);
    if (cause == EMFILE)
        pgo_failure_advise(err, "each thread takes a file on each processor, so raise ulimit -n");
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
    else if (sources[sampler->source].type == PERF_TYPE_HARDWARE)
        pgo_failure_advise(err, "this machine lacks it, so use --source=auto or --source=software");
    else
        pgo_failure_advise(err, "it needs Linux 4.1 or later with CONFIG_PERF_EVENTS");
    return false;
}

static size_t mapped_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE) + RING_SIZE;
}

static bool add_ring(pgo_sampler *sampler, int fd, pgo_failure *err)
{
    if (!PGO_RESERVE(&sampler->rings, sampler->rings.count + 1, err))
        return false;
    pgo_ring ring = {fd, mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)};
    if (ring.control != MAP_FAILED)
        return PGO_PUSH(&sampler->rings, err, ring);
    pgo_failure_set_errno(err, "cannot map a buffer for samples");
    pgo_failure_advise(err, "raise kernel.perf_event_mlock_kb with sysctl, or ulimit -l");
    return false;
}

static bool open_on_processor(pgo_sampler *sampler, const pgo_threads *threads, int cpu,
                              pgo_failure *err)
{
    int ring = -1;
    for (size_t i = 0; i < threads->count; i++) {
        if (!PGO_RESERVE(&sampler->events, sampler->events.count + 1, err))
            return false;
        int fd = open_one(sampler, threads->items[i], cpu);
        if (fd < 0 && (errno == ESRCH || errno == ENODEV)) /* it has ended, or is offline */
            continue;
        if (fd < 0)
            return explain_refusal(sampler, err);
        sampler->events.items[sampler->events.count++] = fd;
        if (ring < 0 ? !add_ring(sampler, ring = fd, err)
                     : ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring) != 0)
            return pgo_fail_errno(err, "cannot share a buffer for samples");
    }
    return true;
}

static bool open_everywhere(pgo_sampler *sampler, const pgo_threads *threads, pgo_failure *err)
{
    long processors = sysconf(_SC_NPROCESSORS_CONF);
    for (int cpu = 0; cpu < processors; cpu++)
        if (!open_on_processor(sampler, threads, cpu, err))
            return false;
    return sampler->rings.count || explain_refusal(sampler, err);
}

bool pgo_sampler_open(pgo_sampler *sampler, const pgo_record_options *options,
                      const pgo_threads *threads, pgo_failure *err)
{
    bool is_auto = options->source == PGO_SOURCE_AUTO;
    choose(sampler, options, is_auto ? PGO_SOURCE_BRANCHES : options->source);
    while (!open_everywhere(sampler, threads, err)) {
        pgo_record_source refused = sampler->source;
        if (!is_auto || refused == PGO_SOURCE_TIMER)
            return false;
        pgo_failure_clear(err);
        pgo_sampler_close(sampler);
        choose(sampler, options, refused + 1);
    }
    pgo_note(options->observer, "sampling with %s, %u times a second",
             sources[sampler->source].name, sampler->frequency);
    if (sampler->frequency < options->frequency)
        pgo_warn(options->observer,
                 "for more, raise kernel.perf_event_max_sample_rate with sysctl");
    return true;
}

static void drain_ring(struct perf_event_mmap_page *control, pgo_perf_writer *writer)
{
    const char *data = (const char *)control + control->data_offset;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    uint64_t joined[(UINT16_MAX + 1) / 8];
    for (uint64_t tail = control->data_tail; tail < head;) {
        size_t at = tail % RING_SIZE, room = RING_SIZE - at;
        const struct perf_event_header *record = (const void *)(data + at);
        tail += record->size;
        if (record->size > room) {
            memcpy(mempcpy(joined, record, room), data, record->size - room);
            record = (const void *)joined;
        }
        pgo_perf_write_record(writer, record);
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

void pgo_sampler_drain(pgo_sampler *sampler, pgo_perf_writer *writer)
{
    for (size_t i = 0; i < sampler->rings.count; i++)
        drain_ring(sampler->rings.items[i].control, writer);
}

void pgo_sampler_close(pgo_sampler *sampler)
{
    for (size_t i = 0; i < sampler->rings.count; i++)
        munmap(sampler->rings.items[i].control, mapped_size());
    for (size_t i = 0; i < sampler->events.count; i++)
        close(sampler->events.items[i]);
    free(sampler->rings.items);
    free(sampler->events.items);
    *sampler = (pgo_sampler){0};
}
