#include "record/software.h"

#include "base/hash.h"
#include "perf/data/scale.h"
#include "record/follower.h"
#include "record/recent.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

enum {
    SWITCH_RING_SIZE = 16 << 10,
    PROCESSORS_SERVED = 8, /* when more are busy, each is sampled less often */
    /* Without --frequency, samples may take this many hundredths of a thread's time. */
    BUDGET_PERCENT = 4,
    /* A shorter look would speak for its period with too few instructions. */
    SHORTEST_LOOK = PGO_BURST_CYCLES / 16,
    /* In nanoseconds: */
    TIMER_COST = 40000, /* of setting a timer and waking the follower, in a virtual machine */
    FIRST_COST = 300000,
    LONGEST_LOOK = 1000000,
    TIMER_GRACE = 900000, /* after which a timer has fired and its look is over, as a rule */
    TURN = 100000, /* the shortest, so that we see who runs at a tick and not when it is done */
};

/* As the kernel writes it when one of the program's threads gets or leaves a processor. */
typedef struct switch_record {
    struct perf_event_header header;
    pid_t process, thread;
    uint64_t time;
} switch_record;

typedef struct processor {
    int number;
    pid_t first_thread;     /* which was running there when we attached, or 0 */
    pgo_follower *follower; /* once the program has been seen there */
} processor;

struct pgo_software {
    const pgo_record_options *options;
    pgo_perf_writer *writer;
    const pgo_events *tracking; /* of mappings and forks */
    unsigned frequency;
    pgo_events switches;
    processor *processors; /* one for each ring of those */
    uint64_t cost;         /* to the program of a timer and its look, on average */
    uint64_t spent;        /* on running timers and on looks, since that was updated */
    uint64_t period, next_tick, ticks;
    bool has_new_timers;               /* set since we last collected */
    uint64_t samples, missed, refused; /* the last are timers */
    pgo_recent_looks recent;
};

/* Nothing is at address 0, but only one who may read the memory is told so. */
static bool can_read(pid_t thread)
{
    pgo_memory memory;
    if (!pgo_memory_open(&memory, thread))
        return false;
    char byte;
    bool is_readable = pgo_memory_read(&memory, 0, &byte, 1) || errno == EFAULT;
    pgo_memory_close(&memory);
    return is_readable;
}

/* Any thread will do, as some may have ended. */
static bool check_access(const pgo_threads *threads, pgo_failure *err)
{
    for (size_t i = 0; i < threads->count; i++)
        if (can_read(threads->items[i]))
            return true;
    if (errno == ESRCH)
        return pgo_explain_refusal(errno, "a timer", false, err);
    pgo_failure_set_errno(err, "the kernel refuses to let us read the program's memory in /proc");
    pgo_failure_advise(err, "--pid needs sudo sysctl kernel.yama.ptrace_scope=0; or use "
                            "--source=auto");
    return false;
}

static bool watch_switches(pgo_software *s, const pgo_processors *processors, pgo_failure *err)
{
    const struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attr,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                                         .inherit = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .context_switch = 1,
                                         .sample_id_all = 1,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC};
    for (size_t i = 0; i < processors->count && pgo_ok(err); i++) {
        s->processors[i].number = processors->items[i].number;
        int refusal = pgo_events_open(&s->switches, &attr, s->processors[i].number, err);
        if (refusal)
            pgo_explain_refusal(refusal, "a timer", false, err);
    }
    /* A busy thread can go for minutes without a switch. */
    const pgo_threads *threads = s->switches.threads;
    for (size_t t = 0; t < threads->count; t++) {
        int number = pgo_thread_processor(threads->items[t]);
        for (size_t i = 0; i < processors->count; i++)
            if (s->processors[i].number == number)
                s->processors[i].first_thread = threads->items[t];
    }
    return pgo_ok(err);
}

static void free_software(pgo_software *s)
{
    pgo_events_close(&s->switches);
    free(s->processors);
    free(s);
}

pgo_software *pgo_software_start(const pgo_sampler *sampler, const pgo_record_options *options,
                                 pgo_perf_writer *writer, pgo_failure *err)
{
    /* Followers start later, so see now whether they can. */
    pgo_lookahead_free(pgo_lookahead_new(err));
    if (!pgo_ok(err) || !check_access(sampler->events.threads, err))
        return NULL;
    pgo_software *s = PGO_NEW(pgo_software, 1, err);
    if (!s)
        return NULL;
    s->options = options;
    s->writer = writer;
    s->tracking = &sampler->events;
    s->frequency = sampler->frequency;
    s->switches = (pgo_events){&pgo_this_kernel, sampler->events.threads, SWITCH_RING_SIZE,
                               PGO_RING_KEEPS_NEW};
    s->processors = PGO_NEW(processor, sampler->processors.count, err);
    s->cost = FIRST_COST;
    s->next_tick = pgo_record_time();
    if (!s->processors || !watch_switches(s, &sampler->processors, err)) {
        free_software(s);
        return NULL;
    }
    pgo_ask_for_turns_of(TURN);
    return s;
}

/* The program's thread that is running on a processor, or that we have just taken it from; or 0. */
static pid_t thread_on(const pgo_software *s, size_t index)
{
    switch_record latest;
    if (!pgo_ring_latest(&s->switches.rings.items[index], &latest, sizeof latest))
        return s->processors[index].first_thread;
    if (!(latest.header.misc & PERF_RECORD_MISC_SWITCH_OUT))
        return latest.thread;
    bool gave_way = latest.time >= s->next_tick && sched_getcpu() == s->processors[index].number;
    return gave_way ? latest.thread : 0;
}

/* Returns how many. */
static size_t set_timers(pgo_software *s, uint64_t period, pgo_failure *err)
{
    size_t count = 0;
    for (size_t i = 0; i < s->switches.rings.count && pgo_ok(err); i++) {
        processor *p = &s->processors[i];
        pid_t thread = thread_on(s, i);
        if (thread && !p->follower)
            p->follower = pgo_follower_start(p->number, s->options->with_stacks, err);
        if (!thread || !p->follower)
            continue;
        if (pgo_follower_set_timer(p->follower, thread, period))
            count++;
        else if (errno == EACCES || errno == EPERM)
            s->refused++;
    }
    return count;
}

/* A moving average, in which what earlier timers cost is set against the new ones. */
static void update_cost(pgo_software *s, size_t timers)
{
    enum { SMOOTHING = 32 };
    s->cost += (TIMER_COST + s->spent / timers) / SMOOTHING - s->cost / SMOOTHING;
    s->spent = 0;
}

static void tick(pgo_software *s, uint64_t now, pgo_failure *err)
{
    /* A late tick speaks for more time, though not for all that we may have been suspended. */
    uint64_t lateness = pgo_min(now - s->next_tick, 4 * s->period);
    size_t busy = s->period ? set_timers(s, s->period + lateness, err) : 0;
    s->has_new_timers = busy != 0;
    if (busy)
        update_cost(s, busy);
    s->period = s->frequency ? 1000000000 / s->frequency : s->cost * 100 / BUDGET_PERCENT;
    s->period = s->period * pgo_max(busy, PROCESSORS_SERVED) / PROCESSORS_SERVED;
    s->period = pgo_max(s->period, 4 * PGO_SAMPLE_DELAY);
    /* At random, so as not to keep step with the program. */
    s->next_tick = now + s->period / 2 + pgo_hash_u64(++s->ticks) % s->period;
}

static void write_look(pgo_perf_writer *writer, const pgo_look *look, bool with_stacks)
{
    const pgo_burst *burst = &look->burst;
    uint64_t words[10 + PGO_BURST_FRAMES + 3 * PGO_BURST_BRANCHES], *at = words + 1;
    *at++ = burst->stack[0];
    memcpy(at++, (pid_t[]){look->process, look->thread}, sizeof *at);
    *at++ = look->time;
    *at++ = look->period;
    if (with_stacks) {
        *at++ = burst->depth + 1;
        *at++ = PERF_CONTEXT_USER;
        at = mempcpy(at, burst->stack, burst->depth * sizeof *at);
    }
    *at++ = burst->count;
    for (size_t i = burst->count; i--; *at++ = 0)
        at = mempcpy(at, &burst->branches[i], sizeof(pgo_branch));
    *at++ = burst->count
                ? (uint64_t)((double)look->period * PGO_CYCLES_PER_NS / pgo_burst_cycles(burst))
                : 0;
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                                       (uint16_t)((size_t)(at - words) * sizeof *at)};
    memcpy(words, &header, sizeof header);
    pgo_perf_write_record(writer, (const void *)words);
}

static void take_look(void *context, pgo_look *look)
{
    pgo_software *s = context;
    pgo_burst *burst = &look->burst;
    if (!look->is_missed && burst->count >= 2 && pgo_burst_cycles(burst) >= SHORTEST_LOOK) {
        pgo_recent_add(&s->recent, look->process, burst);
    } else if (!pgo_recent_continue(&s->recent, look->process, look->ip, burst)) {
        burst->count = 0;
        burst->stack[0] = look->ip;
        burst->depth = 1;
    }
    write_look(s->writer, look, s->options->with_stacks);
    s->samples++;
    s->missed += look->is_missed;
    /* A follower that lost its processor did not work all that time. */
    s->spent += pgo_min(look->cost, LONGEST_LOOK);
}

static void take_record(void *context, const struct perf_event_header *record)
{
    pgo_software *s = context;
    pgo_recent_note(&s->recent, record);
    pgo_perf_write_record(s->writer, record);
}

static void collect(pgo_software *s)
{
    for (size_t i = 0; i < s->tracking->rings.count; i++)
        pgo_ring_drain(&s->tracking->rings.items[i], take_record, s);
    for (size_t i = 0; i < s->switches.rings.count; i++) {
        if (s->processors[i].follower) {
            s->spent +=
                pgo_min(pgo_follower_close_timers(s->processors[i].follower), 2 * TIMER_GRACE);
            pgo_follower_drain(s->processors[i].follower, take_look, s);
        }
    }
    s->has_new_timers = false;
}

uint64_t pgo_software_run(pgo_software *s, pgo_failure *err)
{
    uint64_t now = pgo_record_time();
    bool is_due = now >= s->next_tick;
    /* Not after a tick, as our processor may be one that a sampled thread is waiting for. */
    if (!is_due || s->has_new_timers)
        collect(s);
    if (!is_due)
        return s->next_tick;
    tick(s, now, err);
    if (!s->has_new_timers)
        collect(s);
    return s->has_new_timers ? pgo_min(now + TIMER_GRACE, s->next_tick) : s->next_tick;
}

void pgo_software_finish(pgo_software *s)
{
    enum { ENOUGH_TO_TELL = 100, STRAY_REFUSALS = 4 };
    for (size_t i = 0; i < s->switches.rings.count; i++)
        if (s->processors[i].follower)
            pgo_follower_stop(s->processors[i].follower);
    collect(s);
    for (size_t i = 0; i < s->switches.rings.count; i++)
        if (s->processors[i].follower)
            pgo_follower_free(s->processors[i].follower);
    if (s->samples >= ENOUGH_TO_TELL && s->missed > s->samples / 2)
        pgo_warn(s->options->observer,
                 "%" PRIu64 " of %" PRIu64 " samples have only an address to go by, as the "
                 "program ran on before it could be read, or is not of 64 bits; record for longer, "
                 "or run it at no higher priority than pgokit, and not in real time",
                 s->missed, s->samples);
    /* A few are refused as threads end. */
    if (s->refused > s->samples / 10 + STRAY_REFUSALS)
        pgo_warn(s->options->observer,
                 "the kernel refused %" PRIu64 " samples, as it does when a program makes itself "
                 "undumpable or changes its user; use --source=timer, or run as root",
                 s->refused);
    free_software(s);
}
