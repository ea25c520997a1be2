/* Several processes, numbered by rank, that do one job. Rank 0 leads.
 *
 * They meet in *rounds*. Parts flow up a binomial tree to the leader, each rank absorbing those of
 * the ranks that follow it, and an answer flows down again. All rounds have that shape, so a rank
 * that has failed need not know which is next: it joins any, and all hear of the failure. Every
 * rank must therefore end with a round, whatever became of its work. */
#ifndef PGO_MERGE_RANKS_GROUP_H
#define PGO_MERGE_RANKS_GROUP_H

#include "base/arena.h"
#include "base/pack.h"

typedef struct pgo_rank_group {
    unsigned rank, size;
    const char *host;

    /* Messages of any size, which arrive in order. If one cannot, the transport ends the job. */
    void (*send)(struct pgo_rank_group *ranks, unsigned to, pgo_str message);
    void (*receive)(struct pgo_rank_group *ranks, unsigned from, pgo_buffer *message);

    bool has_failed; /* and every rank knows it */
    pgo_arena arena; /* for received text that must last as long as the job */
} pgo_rank_group;

/* Everywhere, a NULL group is a process that works alone. */
static inline bool pgo_ranks_is_leader(const pgo_rank_group *ranks)
{
    return !ranks || ranks->rank == 0;
}

/* One past the last of the ranks whose parts pass through `rank`. */
unsigned pgo_ranks_branch_end(const pgo_rank_group *ranks, unsigned rank);

/* Any step may be NULL. Failures go to the buffer's or the cursor's error. */
typedef struct pgo_round {
    const char *name;
    void (*pack)(void *context, pgo_buffer *out);
    void (*absorb)(void *context, unsigned from, pgo_cursor *in); /* by rising rank */
    void (*tell)(void *context, unsigned to, pgo_buffer *out);
    void (*learn)(void *context, pgo_cursor *in);
} pgo_round;

/* Fails on every rank if `err` was set on any. The leader gets the failure of the lowest. */
bool pgo_ranks_meet(pgo_rank_group *ranks, const pgo_round *round, void *context, pgo_failure *err);

/* Gives every rank the union of all ranks' sets. `add` takes in what `pack` wrote. */
bool pgo_ranks_unite(pgo_rank_group *ranks, const char *name,
                     void (*pack)(void *set, pgo_buffer *out),
                     void (*add)(void *set, pgo_cursor *in), void *set, pgo_failure *err);
bool pgo_ranks_unite_bits(pgo_rank_group *ranks, const char *name, unsigned *bits,
                          pgo_failure *err);

#endif
