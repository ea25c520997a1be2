/* The branches that an x86-64 thread is about to take.
 *
 * We run its next few thousand instructions ourselves, on copies of its registers and of the pages
 * that they touch, and then throw the copies away. The thread is only read, so it cannot be harmed,
 * and an instruction costs tens of nanoseconds where a single step costs tens of microseconds.
 *
 * A sample has the general registers only. The others are unknown until they are written, and so is
 * whatever is computed from them. A look ends early at what cannot be foreseen: a branch on
 * something unknown, a system call, a fault. */
#ifndef PGO_RECORD_LOOKAHEAD_LOOKAHEAD_H
#define PGO_RECORD_LOOKAHEAD_LOOKAHEAD_H

#include "base/failure.h"
#include "perf/samples.h"
#include "record/lookahead/memory.h"

/* A look ends at the first branch after this many cycles; see timing.h for why not instructions. */
enum { PGO_BURST_CYCLES = 2048, PGO_BURST_BRANCHES = 2048, PGO_BURST_FRAMES = 127 };

typedef struct pgo_thread_state {
    const pgo_memory *memory;
    uint64_t ip, flags;
    uint64_t registers[16]; /* in the order of their encoding */
} pgo_thread_state;

typedef struct pgo_burst {
    pgo_branch branches[PGO_BURST_BRANCHES]; /* oldest first */
    uint16_t times[PGO_BURST_BRANCHES];      /* of each, in cycles, and at most PGO_BURST_CYCLES */
    size_t count;
    uint64_t stack[PGO_BURST_FRAMES]; /* where the look ended, then by frame pointers */
    size_t depth;
} pgo_burst;

/* The time in which the ranges between its branches start. */
static inline unsigned pgo_burst_cycles(const pgo_burst *burst)
{
    return burst->count ? burst->times[burst->count - 1] : 0;
}

typedef struct pgo_lookahead pgo_lookahead;

/* Fails on other processors. From then on the process has a handler for SIGILL. */
pgo_lookahead *pgo_lookahead_new(pgo_failure *err);
void pgo_lookahead_free(pgo_lookahead *lookahead);

/* The thread's memory must be as it was in `state`. Signals that have handlers must be blocked, as
 * the stack pointer is at times the thread's; but not SIGILL. */
void pgo_look_ahead(pgo_lookahead *lookahead, const pgo_thread_state *state, bool with_stack,
                    pgo_burst *burst);

#endif
