/* A record of the result while it is being summed.
 *
 * Records of one name and hash but of different shapes get a tally each. Which of them wins is
 * settled at the end, so that it cannot depend on the order of the inputs. */
#ifndef PGO_MERGE_INSTR_TALLY_H
#define PGO_MERGE_INSTR_TALLY_H

#include "base/index.h"
#include "instr/sites.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct pgo_tally {
    pgo_record record; /* `next` links the tallies of the name, from the name's `data` */
    pgo_name *name;
    _Atomic uint32_t first_input; /* the lowest input that had it, for messages */
    _Atomic uint8_t times_met;    /* counted up to 2; 0 if only rejected inputs had it */
    bool is_pseudo, is_scaled;
    union {
        bool is_in_crowd; /* while inputs are read; guarded by the crowd's lock */
        bool is_final;    /* later: it heads the records of a name that is done with */
    };
    uint64_t counters[];
} pgo_tally;

/* An index of the tallies of those names that have too many to walk through, as `main` has in a
 * merge of thousands of programs. */
typedef struct pgo_tally_crowd {
    pthread_mutex_t lock;
    PGO_VEC(pgo_tally *) tallies;
    pgo_index index;
} pgo_tally_crowd;

/* Call it before any tally is marked as final. */
void pgo_tally_crowd_free(pgo_tally_crowd *crowd);

/* The tallies that one worker made, and the memory of all that it adds to the result. */
typedef struct pgo_tally_maker {
    pgo_arena arena;
    PGO_VEC(pgo_tally *) made;
    pgo_tally_crowd *crowd; /* shared by all workers */
} pgo_tally_maker;

/* Finds or makes a tally. Any number of threads may do so at once. */
pgo_tally *pgo_tally_for(pgo_tally_maker *maker, pgo_name *name, uint64_t hash,
                         const pgo_shape *shape, bool is_pseudo, pgo_failure *err);

/* Whether noting that `input` has the record would change nothing, now or later. */
static inline bool pgo_tally_is_settled(const pgo_tally *tally, uint32_t input)
{
    return atomic_load_explicit(&tally->times_met, memory_order_relaxed) == 2 &&
           atomic_load_explicit(&tally->first_input, memory_order_relaxed) <= input;
}

/* Notes that `input` has the record. One thread at a time. */
void pgo_tally_meet(pgo_tally *tally, uint32_t input);

#endif
