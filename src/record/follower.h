/* A thread of ours on one processor, which looks ahead of each thread that is sampled there.
 *
 * A look needs memory as it was when the registers were sampled, and microseconds later it is not.
 * But the sample wakes the follower, the follower may run on that processor only, and the scheduler
 * lets a thread that wakes run first. So the sampled thread waits, as it would for any other
 * process, and for nothing but the processor: if the follower is stopped, killed or late, it runs
 * on. The follower sees when it did, and then has only the sample's address to go by. */
#ifndef PGO_RECORD_FOLLOWER_H
#define PGO_RECORD_FOLLOWER_H

#include "record/lookahead/lookahead.h"

/* How long a thread runs from pgo_follower_set_timer to its sample, in nanoseconds. */
enum { PGO_SAMPLE_DELAY = 40000 };

typedef struct pgo_follower pgo_follower;

/* A sample, and what came of it. Times are in nanoseconds. */
typedef struct pgo_look {
    pid_t process, thread;
    uint64_t ip, time, period;
    uint64_t cost;  /* of the follower's work */
    bool is_missed; /* the thread ran on, or could not be read; so `burst` means nothing */
    pgo_burst burst;
} pgo_look;

pgo_follower *pgo_follower_start(int cpu, bool with_stacks, pgo_failure *err);

/* Has `thread` sampled once, when it has run on for a moment on the follower's processor. The
 * sample stands for `period` nanoseconds. False with errno if the thread has ended,
 * or the kernel refuses. */
bool pgo_follower_set_timer(pgo_follower *follower, pid_t thread, uint64_t period);

/* Closes the timers that have run out. One that did so in the kernel gave no sample, and would
 * otherwise go on interrupting the thread until it is back in user code. Returns for how many
 * nanoseconds they ran in all. */
uint64_t pgo_follower_close_timers(pgo_follower *follower);

/* Hands over the looks that are ready. */
typedef void pgo_look_taker(void *context, pgo_look *look);
void pgo_follower_drain(pgo_follower *follower, pgo_look_taker *take, void *context);

/* Ends its thread. It can still be drained. */
void pgo_follower_stop(pgo_follower *follower);
void pgo_follower_free(pgo_follower *follower);

#endif
