/* Deciding which inputs a lossless merge must leave out.
 *
 * Some places in a profile have room for only so many variants: a function for one shape or one
 * checksum, a value site for 255 values. An ordinary merge drops the variants that do not fit. A
 * lossless one leaves out, whole, each input that has one, in three passes:
 *
 *   1. It merges as usual, and marks the functions in which something did not fit. Mostly there are
 *      none, and it is done.
 *   2. It reads the inputs again, and collects a bid for each variant in a marked function.
 *      pgo_rivals_resolve then sets aside the inputs whose bids lose.
 *   3. It merges the rest. */
#ifndef PGO_MERGE_RIVALS_H
#define PGO_MERGE_RIVALS_H

#include "base/map.h"
#include "profile/input.h"

#include <pthread.h>

/* One input's wish to have a variant in a place. The numbers must not depend on the threads. */
typedef struct pgo_bid {
    uint64_t place, variant;
    uint64_t rank;        /* of the variant; the higher wins */
    uint64_t count;       /* summed over a variant's bids, it decides between equal ranks */
    uint32_t room;        /* how many variants the place holds */
    uint32_t input;       /* who bids */
    const char *function; /* for messages; it must live until the bids are resolved */
} pgo_bid;

typedef struct pgo_rivals {
    pgo_map marked; /* the keys of the marked functions; the caller chooses them */
    pthread_mutex_t lock;
    PGO_VEC(pgo_bid) bids;
} pgo_rivals;

#define PGO_NO_RIVALS ((pgo_rivals){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Any number of threads may bid at once. */
bool pgo_rivals_bid(pgo_rivals *rivals, const pgo_bid *bid, pgo_failure *err);

/* Sets aside the inputs that lose, and warns of the first few. The variants of the base always win.
 * Who loses does not depend on the order of the inputs. It fails if a stream loses. */
bool pgo_rivals_resolve(pgo_rivals *rivals, pgo_input *inputs, const pgo_observer *observer,
                        pgo_failure *err);

/* The one loss that no choice of inputs is blamed for. */
void pgo_fail_overflow(const char *function, pgo_failure *err);

void pgo_rivals_free(pgo_rivals *rivals);

#endif
