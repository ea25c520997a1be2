#include "record/sampler.h"

#include <errno.h>
#include <time.h>

/* What the kernel's default allows any user for each processor. The software source has two more
 * rings, and no samples in this one. */
enum { RING_SIZE = 512 << 10, SOFTWARE_RING_SIZE = RING_SIZE / 2 };

/* With this many, the default rate is the period of 500009 that Linux's AutoFDO guide suggests. */
enum { TAKEN_BRANCHES_A_SECOND = 500009 * 2003 };

enum { MAX_PRECISE = 2, SHORTEST_PERIOD = 1009 };

/* A sample can cost 40 us in a virtual machine. The frequencies are prime, so as not to keep step
 * with the program. The software source finds its own. */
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
    [PGO_SOURCE_SOFTWARE] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0,
                             "branches observed in software"},
};

static uint64_t prime_from(uint64_t number)
{
    uint64_t divisor = 2;
    while (divisor * divisor <= number) {
        if (number % divisor++ == 0) {
            number++;
            divisor = 2;
        }
    }
    return number;
}

static void describe_samples(pgo_sampler *sampler, const pgo_record_options *options)
{
    struct perf_event_attr *attr = &sampler->attr;
    *attr = (struct perf_event_attr){
        .type = sources[sampler->source].type,
        .size = sizeof *attr,
        .config = sources[sampler->source].config,
        .sample_freq = sampler->frequency,
        .freq = 1,
        .sample_type = PGO_RECORDED_FIELDS | (options->with_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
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
        .wakeup_watermark = (uint32_t)sampler->events.ring_size / 4,
    };
    if (sampler->source == PGO_SOURCE_BRANCHES || sampler->source == PGO_SOURCE_SOFTWARE) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
    }
    if (sampler->source == PGO_SOURCE_SOFTWARE)
        attr->sample_type |= PERF_SAMPLE_WEIGHT;
    /* By frequency, the kernel would shorten the period wherever the program is slow, and so
     * measure time again. With a fixed one, every taken branch has the same chance. */
    if (sampler->source == PGO_SOURCE_BRANCHES) {
        attr->freq = 0;
        attr->sample_period =
            prime_from(pgo_max(TAKEN_BRANCHES_A_SECOND / sampler->frequency, SHORTEST_PERIOD));
    }
}

/* Linux before 5.12 refuses to put build ids in mappings. */
static int open_as(pgo_sampler *sampler, struct perf_event_attr attr, int cpu, pgo_failure *err)
{
    int refusal = pgo_events_open(&sampler->events, &attr, cpu, err);
    if (refusal != EINVAL)
        return refusal;
    attr.build_id = 0;
    return pgo_events_open(&sampler->events, &attr, cpu, err);
}

/* The kernel says in several ways that a PMU cannot do something. AMD's has no precise sampling
 * with branches, nor has a guest's or Arm's. */
static bool is_unsupported(int refusal)
{
    return refusal == EINVAL || refusal == ENOENT || refusal == EOPNOTSUPP;
}

static int open_precisely(pgo_sampler *sampler, struct perf_event_attr attr, int cpu,
                          pgo_failure *err)
{
    attr.precise_ip = sampler->source == PGO_SOURCE_BRANCHES ? MAX_PRECISE : 0;
    for (;; attr.precise_ip--) {
        int refusal = open_as(sampler, attr, cpu, err);
        if (!is_unsupported(refusal) || attr.precise_ip == 0)
            return refusal;
    }
}

static int open_hardware(pgo_sampler *sampler, pgo_processor processor, pgo_failure *err)
{
    struct perf_event_attr attr = sampler->attr;
    if (sampler->source == PGO_SOURCE_BRANCHES && processor.taken_branches) {
        attr.type = processor.pmu ? processor.pmu : PERF_TYPE_RAW;
        attr.config = processor.taken_branches;
        return open_precisely(sampler, attr, processor.number, err);
    }
    /* A generic event names its PMU in its upper half. Arm's took none there before Linux 6.6. */
    attr.config |= (uint64_t)processor.pmu << 32;
    int refusal = open_precisely(sampler, attr, processor.number, err);
    if (is_unsupported(refusal) && processor.pmu)
        return open_precisely(sampler, sampler->attr, processor.number, err);
    return refusal;
}

static int open_on(pgo_sampler *sampler, pgo_processor processor, pgo_failure *err)
{
    struct perf_event_attr attr = sampler->attr;
    if (attr.type == PERF_TYPE_HARDWARE)
        return open_hardware(sampler, processor, err);
    if (sampler->source == PGO_SOURCE_SOFTWARE) {
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.sample_type = PGO_RECORDED_FIELDS;
        attr.branch_sample_type = attr.freq = attr.sample_freq = 0;
    }
    return open_as(sampler, attr, processor.number, err);
}

bool pgo_sampler_open(pgo_sampler *sampler, const pgo_kernel *kernel,
                      const pgo_record_options *options, const pgo_threads *threads,
                      pgo_failure *err)
{
    const struct source *source = &sources[options->source];
    size_t ring_size = options->source == PGO_SOURCE_SOFTWARE ? SOFTWARE_RING_SIZE : RING_SIZE;
    long most = pgo_kernel_setting("kernel/perf_event_max_sample_rate", INT32_MAX);
    *sampler = (pgo_sampler){
        .source = options->source,
        .frequency = (unsigned)pgo_min(options->frequency ? options->frequency : source->frequency,
                                       (uint64_t)most),
        .events = {kernel, threads, ring_size, PGO_RING_KEEPS_OLD}};
    describe_samples(sampler, options);
    if (!pgo_list_processors(kernel, &sampler->processors, err))
        return false;
    /* A source that some processors lack would miss all that runs on them, so it is refused. */
    for (size_t i = 0; i < sampler->processors.count && pgo_ok(err); i++) {
        int refusal = open_on(sampler, sampler->processors.items[i], err);
        if (refusal)
            pgo_explain_refusal(refusal, source->name, source->type == PERF_TYPE_HARDWARE, err);
    }
    return pgo_ok(err);
}

void pgo_sampler_announce(const pgo_sampler *sampler, const pgo_record_options *options)
{
    const char *name = sources[sampler->source].name;
    if (sampler->source == PGO_SOURCE_BRANCHES)
        pgo_note(options->observer, "sampling with %s, once in %" PRIu64 " %sbranches", name,
                 (uint64_t)sampler->attr.sample_period,
                 sampler->processors.items[0].taken_branches ? "taken " : "");
    else if (sampler->frequency)
        pgo_note(options->observer, "sampling with %s, %u times a second", name,
                 sampler->frequency);
    else
        pgo_note(options->observer, "sampling with %s", name);
    if (sampler->frequency < options->frequency)
        pgo_warn(options->observer,
                 "for more, raise kernel.perf_event_max_sample_rate with sysctl");
}

static void write_record(void *writer, const struct perf_event_header *record)
{
    pgo_perf_write_record(writer, record);
}

void pgo_sampler_drain(pgo_sampler *sampler, pgo_perf_writer *writer)
{
    for (size_t i = 0; i < sampler->events.rings.count; i++)
        pgo_ring_drain(&sampler->events.rings.items[i], write_record, writer);
}

void pgo_sampler_close(pgo_sampler *sampler)
{
    pgo_events_close(&sampler->events);
    free(sampler->processors.items);
    *sampler = (pgo_sampler){0};
}
