#include "record/lookahead/timing.h"

#include "base/hash.h"
#include "record/lookahead/pages.h"

enum {
    LOAD = 4 * PGO_TICKS_PER_CYCLE,
    CACHE_MISS = 300 * PGO_TICKS_PER_CYCLE,
    MISPREDICTION = 16 * PGO_TICKS_PER_CYCLE,
    TAKEN_BRANCH = 3, /* it ends the cycle's fetch, on average halfway */
    MAX_CONFIDENT = 3,
};

typedef struct pgo_branch_guess guess;

static inline uint32_t later(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

void pgo_timing_start(pgo_timing *timing)
{
    timing->now = (struct pgo_pipeline){0};
}

static void learn(guess *g, uint16_t target)
{
    if (g->target == target)
        g->confidence += g->confidence < MAX_CONFIDENT;
    else if (g->confidence)
        g->confidence--;
    else
        g->target = target;
}

/* After TAGE: of the guesses for ever longer paths to the branch, the longest that has proved
 * itself holds, and a wrong one makes room for a longer. */
static bool foresees(pgo_timing *timing, uint64_t ip, uint64_t next)
{
    const uint64_t paths[PGO_TIMING_HISTORIES] = {0, timing->now.short_history,
                                                  timing->now.long_history};
    uint16_t target = (uint16_t)next;
    bool is_right = true, has_room = true;
    for (size_t i = 0; i < PGO_TIMING_HISTORIES; i++) {
        uint64_t hash = pgo_hash_pair(paths[i], ip);
        guess *g = &timing->guesses[i][hash % PGO_TIMING_GUESSES];
        uint8_t tag = (uint8_t)(hash >> 56);
        if (g->tag == tag) {
            if (i == 0 || g->confidence)
                is_right = g->target == target;
            learn(g, target);
        } else if (has_room && (i == 0 || !is_right)) {
            *g = (guess){tag, 0, target};
            has_room = false;
        }
    }
    return is_right;
}

static void add_branch(pgo_timing *timing, const pgo_operation *op, uint64_t ip, uint64_t next,
                       uint32_t finished)
{
    struct pgo_pipeline *now = &timing->now;
    bool is_indirect = op->width || op->base != PGO_ZERO;
    if ((op->action == PGO_DO_BRANCH || is_indirect) && !foresees(timing, ip, next))
        now->started = finished + MISPREDICTION;
    if (next == ip + op->size)
        return;
    now->started += TAKEN_BRANCH;
    /* The last 8 taken branches, and the last 32. */
    uint64_t step = pgo_hash_u64(ip + 2 * next) % 256;
    now->short_history = now->short_history << 8 ^ step;
    now->long_history = now->long_history << 2 ^ step;
}

/* The looks see a random part of all accesses, so a page that they used lately is about as likely
 * to be cached as one that the program did. The page after such a one is prefetched. */
static bool misses_cache(pgo_timing *timing, uint64_t place)
{
    uint32_t page = (uint32_t)(place / PGO_PAGE_SIZE);
    uint32_t *known = &timing->pages[pgo_hash_u64(page) % PGO_TIMING_PAGES];
    if (*known == page)
        return false;
    *known = page;
    return timing->pages[pgo_hash_u64(page - 1) % PGO_TIMING_PAGES] != page - 1;
}

void pgo_timing_add(pgo_timing *timing, const pgo_operation *op, uint64_t ip, uint64_t next,
                    uint64_t place, uint32_t repeats)
{
    struct pgo_pipeline *now = &timing->now;
    uint32_t *retirement = &now->retirements[now->count++ % PGO_TIMING_WINDOW];
    now->started = later(now->started + 1 + repeats, *retirement);
    uint32_t ready = now->started;
    for (size_t i = 0; i < sizeof op->inputs; i++)
        ready = later(ready, now->ready[op->inputs[i]]);

    uint32_t word = (uint32_t)(place / 4);
    struct pgo_pending_store *store = &now->stores[word % PGO_TIMING_STORES];
    if (place && op->is_read) {
        uint32_t address = later(now->started, later(now->ready[op->base], now->ready[op->index]));
        ready = later(ready, address + (misses_cache(timing, place) ? CACHE_MISS : LOAD));
        if (store->word == word)
            ready = later(ready, store->ready);
    }
    uint32_t finished = ready + op->latency * PGO_TICKS_PER_CYCLE;
    if (place && op->is_written)
        *store = (struct pgo_pending_store){word, finished};
    for (size_t i = 0; i < sizeof op->outputs; i++)
        now->ready[op->outputs[i]] = finished;
    now->retired = *retirement = later(now->retired, finished);
    if (op->action >= PGO_DO_CALL && op->action <= PGO_DO_BRANCH)
        add_branch(timing, op, ip, next, finished);
}
