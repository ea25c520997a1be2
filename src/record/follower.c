#include "record/follower.h"

#include "base/number.h"
#include "record/events.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    RING_SIZE = 16 << 10,
    TIMERS = 8, /* that may wait for their threads to run again */
    WAITING_LOOKS = 4,
    STACK_BYTES = 256, /* of a sample, which show whether its thread has run on */
    /* In nanoseconds. A follower that is not let in at once waits for milliseconds. */
    LATEST_START = 150000,
    TURN = 600000, /* on the processor, which must hold a whole look */
};

/* rax to rdi, rbp, rsp, rip, the flags and r8 to r15, in <asm/perf_regs.h> of x86. */
enum { SAMPLED_REGISTERS = 0xff03ff, SAMPLED_COUNT = 18, SAMPLED_IP = 8, SAMPLED_FLAGS = 9 };

/* As the kernel writes it for our timers. */
typedef struct raw_sample {
    struct perf_event_header header;
    uint64_t ip;
    pid_t process, thread;
    uint64_t time, elapsed;
    uint64_t abi, registers[SAMPLED_COUNT];
    uint64_t stack_size;
    uint8_t stack[STACK_BYTES];
    uint64_t stack_filled;
} raw_sample;

struct pgo_follower {
    int cpu;
    bool with_stacks;
    int timers[TIMERS]; /* the oldest first */
    size_t timer_count;
    int ring_event, stop_signal;
    pgo_ring ring;
    pthread_t thread;
    bool is_running;
    _Atomic uint64_t period;

    pgo_lookahead *lookahead;
    /* A queue: the follower raises the first number, and its owner the second. */
    _Atomic size_t made, taken;
    pgo_look looks[WAITING_LOOKS];
};

static struct perf_event_attr software_event(uint64_t config)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = config,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static pgo_thread_state state_of(const raw_sample *sample, const pgo_memory *memory)
{
    static const uint8_t places[16] = {0, 2, 3, 1, 7, 6, 4, 5, 10, 11, 12, 13, 14, 15, 16, 17};
    pgo_thread_state state = {memory, sample->registers[SAMPLED_IP],
                              sample->registers[SAMPLED_FLAGS]};
    for (size_t i = 0; i < PGO_COUNT(places); i++)
        state.registers[i] = sample->registers[places[i]];
    return state;
}

static bool has_same_stack(const raw_sample *sample, const pgo_thread_state *state)
{
    enum { STACK_POINTER = 4 };
    uint8_t now[STACK_BYTES];
    size_t size = pgo_min(sample->stack_filled, sizeof now);
    return pgo_memory_read(state->memory, state->registers[STACK_POINTER], now, size) &&
           memcmp(now, sample->stack, size) == 0;
}

static long switches_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* False if the thread may have run since its sample: before we got the processor, while we had lost
 * it, or on another that took it over. */
static bool follow(pgo_follower *f, const raw_sample *sample, uint64_t start, pgo_burst *burst)
{
    if (sample->abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    if (start - sample->time > LATEST_START || sched_getcpu() != f->cpu)
        return false;
    long switches = switches_so_far();
    pgo_memory memory;
    if (!pgo_memory_open(&memory, sample->thread))
        return false;
    pgo_thread_state state = state_of(sample, &memory);
    bool has_waited = has_same_stack(sample, &state);
    if (has_waited) {
        pgo_look_ahead(f->lookahead, &state, f->with_stacks, burst);
        has_waited = switches_so_far() == switches && has_same_stack(sample, &state);
    }
    pgo_memory_close(&memory);
    return has_waited;
}

static void take_sample(void *context, const struct perf_event_header *record)
{
    pgo_follower *f = context;
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    raw_sample sample = {0};
    memcpy(&sample, record, pgo_min(record->size, sizeof sample));
    /* A timer that first ran out in the kernel would favour the code after system calls. */
    if (sample.elapsed >= 2 * PGO_SAMPLE_DELAY)
        return;
    size_t made = f->made;
    if (made - f->taken == WAITING_LOOKS)
        return;
    pgo_look *look = &f->looks[made % WAITING_LOOKS];
    uint64_t start = pgo_record_time();
    look->process = sample.process;
    look->thread = sample.thread;
    look->ip = sample.ip;
    look->time = sample.time;
    look->period = f->period;
    look->is_missed = !follow(f, &sample, start, &look->burst);
    look->cost = pgo_record_time() - start;
    f->made = made + 1;
}

static void *run(void *context)
{
    pgo_follower *f = context;
    pgo_stay_on_processor(f->cpu);
    pgo_ask_for_turns_of(TURN);
    struct pollfd waits[] = {{f->ring.fd, POLLIN}, {f->stop_signal, POLLIN}};
    while (!waits[1].revents) {
        pgo_ring_drain(&f->ring, take_sample, f);
        poll(waits, PGO_COUNT(waits), -1);
    }
    pgo_ring_drain(&f->ring, take_sample, f);
    return NULL;
}

static bool start_thread(pgo_follower *f, pgo_failure *err)
{
    sigset_t blocked, old;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &old);
    int cause = pthread_create(&f->thread, NULL, run, f);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    f->is_running = cause == 0;
    errno = cause;
    return f->is_running || pgo_fail_errno(err, "cannot start a thread");
}

/* The ring belongs to an event of our own that never counts, as the timers come and go. */
static bool open_ring(pgo_follower *f, pgo_failure *err)
{
    struct perf_event_attr attr = software_event(PERF_COUNT_SW_DUMMY);
    f->ring_event = pgo_open_event(&attr, 0, f->cpu);
    if (f->ring_event < 0)
        return pgo_explain_refusal(errno, "a timer", false, err);
    f->stop_signal = eventfd(0, EFD_CLOEXEC);
    if (f->stop_signal < 0)
        return pgo_fail_errno(err, "cannot start a thread");
    return pgo_ring_map(&f->ring, f->ring_event, RING_SIZE, PGO_RING_KEEPS_OLD, err);
}

pgo_follower *pgo_follower_start(int cpu, bool with_stacks, pgo_failure *err)
{
    pgo_follower *f = PGO_NEW(pgo_follower, 1, err);
    if (!f)
        return NULL;
    f->cpu = cpu;
    f->with_stacks = with_stacks;
    f->ring_event = f->stop_signal = -1;
    f->lookahead = pgo_lookahead_new(err);
    if (f->lookahead && open_ring(f, err) && start_thread(f, err))
        return f;
    pgo_follower_free(f);
    return NULL;
}

static void close_timer(pgo_follower *f, size_t index)
{
    close(f->timers[index]);
    memmove(f->timers + index, f->timers + index + 1, (--f->timer_count - index) * sizeof(int));
}

bool pgo_follower_set_timer(pgo_follower *f, pid_t thread, uint64_t period)
{
    struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK);
    attr.sample_period = PGO_SAMPLE_DELAY;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = SAMPLED_REGISTERS;
    attr.sample_stack_user = STACK_BYTES;
    attr.wakeup_events = 1;
    int fd = pgo_open_event(&attr, thread, f->cpu);
    if (fd < 0)
        return false;
    if (f->timer_count == TIMERS)
        close_timer(f, 0);
    f->timers[f->timer_count++] = fd;
    f->period = period;
    /* The kernel itself stops the timer after one sample, whatever becomes of us. */
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, f->ring.fd) == 0 &&
           ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

uint64_t pgo_follower_close_timers(pgo_follower *f)
{
    uint64_t sum = 0;
    for (size_t i = f->timer_count; i--;) {
        uint64_t elapsed = 0;
        if (read(f->timers[i], &elapsed, sizeof elapsed) > 0 && elapsed < PGO_SAMPLE_DELAY)
            continue;
        close_timer(f, i);
        sum += elapsed;
    }
    return sum;
}

void pgo_follower_drain(pgo_follower *f, pgo_look_taker *take, void *context)
{
    for (size_t made = f->made; f->taken < made; f->taken++)
        take(context, &f->looks[f->taken % WAITING_LOOKS]);
}

void pgo_follower_stop(pgo_follower *f)
{
    while (f->timer_count)
        close_timer(f, 0);
    if (f->is_running) {
        eventfd_write(f->stop_signal, 1);
        pthread_join(f->thread, NULL);
    }
    f->is_running = false;
}

void pgo_follower_free(pgo_follower *f)
{
    pgo_follower_stop(f);
    pgo_ring_unmap(&f->ring);
    if (f->ring_event >= 0)
        close(f->ring_event);
    if (f->stop_signal >= 0)
        close(f->stop_signal);
    pgo_lookahead_free(f->lookahead);
    free(f);
}
