/* Several processes, numbered by rank, that do one job. Rank 0 leads.
 *
 * They meet in *rounds*. Parts flow up a binomial tree to the leader, each rank absorbing those of
 * the ranks that follow it, and an answer flows down again. All rounds have that shape, so a rank
 * that has failed need not know which is next: it joins any, and all hear of the failure. Every
 * rank must therefore end with a round, whatever became of its work. */
#ifndef PGO_MERGE_RANKS_GROUP_H
#define PGO_MERGE_RANKS_GROUP_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"

typedef struct pgo_team {
    unsigned rank, size;
    const char *host;

    /* Messages of any size, which arrive in order. If one cannot, the transport ends the job. */
    void (*send)(struct pgo_team *team, unsigned to, pgo_str message);
    void (*receive)(struct pgo_team *team, unsigned from, pgo_buffer *message);

    bool has_failed; /* and every rank knows it */
    pgo_arena arena; /* for received text that must last as long as the job */
} pgo_team;

/* Everywhere, a NULL team is a process that works alone. */
static inline bool pgo_team_leads(const pgo_team *team)
{
    return !team || team->rank == 0;
}

/* One past the last of the ranks whose parts pass through `rank`. */
unsigned pgo_team_branch_end(const pgo_team *team, unsigned rank);

/* Any step may be NULL. Failures go to the buffer's or the cursor's error. */
typedef struct pgo_round {
    const char *name;
    void (*pack)(void *context, pgo_buffer *out);
    void (*absorb)(void *context, unsigned from, pgo_cursor *in); /* by rising rank */
    void (*tell)(void *context, unsigned to, pgo_buffer *out);
    void (*learn)(void *context, pgo_cursor *in);
} pgo_round;

/* Fails on every rank if `err` was set on any. The leader gets the failure of the lowest. */
bool pgo_team_meet(pgo_team *team, const pgo_round *round, void *context, pgo_error *err);

/* Gives every rank the union of all ranks' sets. `add` takes in what `pack` wrote. */
bool pgo_team_unite(pgo_team *team, const char *name, void (*pack)(void *set, pgo_buffer *out),
                    void (*add)(void *set, pgo_cursor *in), void *set, pgo_error *err);
bool pgo_team_unite_bits(pgo_team *team, const char *name, unsigned *bits, pgo_error *err);

/* Messages are made of LEB128 numbers and of these. */

static inline void pgo_pack_text(pgo_buffer *out, pgo_str text)
{
    pgo_put_uleb(out, text.size);
    pgo_put_str(out, text);
}

static inline uint64_t pgo_unpack_number(pgo_cursor *in)
{
    return pgo_read_uleb(in, "a number from another rank");
}

/* A number below `limit`; 0 on failure. */
uint64_t pgo_unpack_below(pgo_cursor *in, uint64_t limit);

/* How many items follow, each of a byte or more. */
static inline size_t pgo_unpack_count(pgo_cursor *in)
{
    return pgo_unpack_below(in, pgo_cursor_left(in));
}

/* Borrowed from the message; empty on failure. */
pgo_str pgo_unpack_text(pgo_cursor *in);

/* A plain struct, as it lies in memory: all ranks have one version and byte order. */
void pgo_unpack_bytes(pgo_cursor *in, void *to, size_t size);

#endif
