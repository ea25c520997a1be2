/* The branches that a stopped x86-64 thread is about to take.
 *
 * We run its next few thousand instructions ourselves, on copies of its registers and of the pages
 * that they touch, and then throw the copies away. The thread is only read, so it cannot be harmed,
 * and an instruction costs tens of nanoseconds where a single step costs tens of microseconds.
 * The look ends early at whatever cannot be foreseen: a system call, a clock, a fault. */
#ifndef PGO_RECORD_LOOKAHEAD_LOOKAHEAD_H
#define PGO_RECORD_LOOKAHEAD_LOOKAHEAD_H

#include "perf/recording.h"

#include <sys/types.h>

/* Looks start at equal times, so they are of equal length in instructions: equal numbers of
 * branches would favour code that has few. */
enum { PGO_BURST_INSTRUCTIONS = 4096, PGO_BURST_BRANCHES = 2048, PGO_BURST_FRAMES = 127 };

typedef struct pgo_burst {
    pgo_branch branches[PGO_BURST_BRANCHES]; /* oldest first */
    size_t count;
    uint64_t stack[PGO_BURST_FRAMES]; /* where the look ended, then by frame pointers */
    size_t depth;
} pgo_burst;

typedef struct pgo_lookahead pgo_lookahead;

/* Fails on other processors. */
pgo_lookahead *pgo_lookahead_new(pgo_failure *err);
void pgo_lookahead_free(pgo_lookahead *lookahead);

/* `thread` is stopped under our ptrace, between two instructions. Signals that have handlers must
 * be blocked, as the stack pointer is at times the thread's. */
void pgo_look_ahead(pgo_lookahead *lookahead, pid_t thread, bool with_stack, pgo_burst *burst);

#endif
