/* The frames that tail calls removed from a stack.
 *
 * Where a stack goes from a call to a function that this call was never seen to reach, and the tail
 * calls that were seen lead there in exactly one way, that way is taken to be what happened. */
#ifndef PGO_GEN_UNWIND_TAIL_CALLS_H
#define PGO_GEN_UNWIND_TAIL_CALLS_H

#include "gen/counts.h"
#include "gen/program.h"

/* Set the first three fields and start the rest at zero. Functions are numbered from 1. */
typedef struct pgo_tail_calls {
    const pgo_program *program;
    unsigned longest_chain;
    pgo_failure *err;
    pgo_count_table edges; /* a: an instruction; b: a function that it reached; owner: 0 for a call,
                            * and for a tail call the function that made it */
    pgo_map is_target;     /* the functions that tail calls reached */
    /* a and b: the call and the function to reach; owner: a function on the way; count: what is
     * known of the rest of the way. In a cycle that depends on where the search began. */
    pgo_count_table routes;
} pgo_tail_calls;

bool pgo_tail_calls_learn(pgo_tail_calls *calls, const pgo_count_table *branches);
void pgo_tail_calls_free(pgo_tail_calls *calls);

/* Appends the tail calls that came between the call at `call` and the frame at `address`. */
bool pgo_tail_calls_between(pgo_tail_calls *calls, uint64_t call, uint64_t address,
                            pgo_path *stack);

#endif
