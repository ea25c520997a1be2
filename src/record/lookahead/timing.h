/* How long the instructions of a look would take on the processor.
 *
 * Samples come by time, so slow code gets more of them for each execution. Were all looks equally
 * long in instructions, it would seem that much hotter. Were they equally long in time, every
 * instruction that runs would have the same chance to be in one, and the counts would be
 * executions. The thread's true time cannot be had, so this models it: a core that starts
 * instructions in order and at a fixed rate, finishes each once its inputs are ready, starts afresh
 * after a branch that it did not foresee, and waits for memory that it has not used lately. The
 * predictor and the cache learn from all looks. */
#ifndef PGO_RECORD_LOOKAHEAD_TIMING_H
#define PGO_RECORD_LOOKAHEAD_TIMING_H

#include "record/lookahead/operation.h"

/* A tick is the time in which the core starts one instruction. */
enum { PGO_TICKS_PER_CYCLE = 5 };

enum {
    PGO_TIMING_WINDOW = 256, /* instructions in flight */
    PGO_TIMING_STORES = 256,
    PGO_TIMING_PAGES = 1 << 13, /* 32 MiB of cache */
    PGO_TIMING_HISTORIES = 3,
    PGO_TIMING_GUESSES = 1 << 14,
};

/* All zero is a core that has learnt nothing. Times are in ticks from the start of the look. */
typedef struct pgo_timing {
    struct pgo_pipeline {
        uint32_t started, retired, count;
        uint32_t ready[PGO_REGISTERS];
        uint32_t retirements[PGO_TIMING_WINDOW];
        struct pgo_pending_store {
            uint32_t word, ready;
        } stores[PGO_TIMING_STORES];
        uint64_t short_history, long_history;
    } now;
    uint32_t pages[PGO_TIMING_PAGES];
    struct pgo_branch_guess {
        uint8_t tag, confidence;
        uint16_t target;
    } guesses[PGO_TIMING_HISTORIES][PGO_TIMING_GUESSES];
} pgo_timing;

void pgo_timing_start(pgo_timing *timing);

/* The operation at `ip` ran, and `next` follows it. `place` is the address of its memory operand,
 * or 0. It did `repeats` more steps than usual. */
void pgo_timing_add(pgo_timing *timing, const pgo_operation *op, uint64_t ip, uint64_t next,
                    uint64_t place, uint32_t repeats);

#endif
