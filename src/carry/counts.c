/* Each block has two sides, its edges in and its edges out, and each side sums to the block's
 * count. A side with one unknown gives it, which may leave another side with one. */
#include "carry/counts.h"

#include "carry/links.h"

#include <math.h>

static const double unknown = -1;

typedef struct side {
    uint32_t open; /* how many of its edges are unknown */
    double sum;    /* of the others */
} side;

typedef struct solver {
    const pgo_cfg *cfg;
    pgo_cfg_links links;
    pgo_cfg_counts *counts;
    side *in, *out;
    uint32_t *pending; /* blocks to look at */
    size_t pending_count;
} solver;

static void set_edge(solver *s, uint32_t id, double count)
{
    const pgo_cfg_edge *edge = &s->cfg->edges[id];
    if (s->counts->edges[id] != unknown)
        return;
    s->counts->edges[id] = count;
    s->out[edge->from] = (side){s->out[edge->from].open - 1, s->out[edge->from].sum + count};
    s->in[edge->to] = (side){s->in[edge->to].open - 1, s->in[edge->to].sum + count};
    s->pending[s->pending_count++] = edge->from;
    s->pending[s->pending_count++] = edge->to;
}

/* A call that does not return, as to exit or longjmp, can leave less than nothing for an edge. */
static void visit(solver *s, uint32_t b)
{
    const pgo_cfg_block *block = &s->cfg->blocks[b];
    double *count = &s->counts->blocks[b];
    if (*count == unknown && s->out[b].open == 0 && pgo_cfg_degree(s->cfg, b))
        *count = s->out[b].sum;
    if (*count == unknown && s->in[b].open == 0 && b != 0)
        *count = s->in[b].sum;
    if (*count == unknown)
        return;
    double rest = fmax(0, *count - s->out[b].sum);
    if (s->out[b].open == 1 || (s->out[b].open && *count == 0))
        for (uint32_t e = block->first_edge; e < block[1].first_edge; e++)
            set_edge(s, e, rest);
    rest = fmax(0, *count - s->in[b].sum);
    if (s->in[b].open == 1 || (s->in[b].open && *count == 0))
        for (uint32_t i = s->links.first[b]; i < s->links.first[b + 1]; i++)
            set_edge(s, s->links.ways[i], rest);
}

static void propagate(solver *s)
{
    while (s->pending_count)
        visit(s, s->pending[--s->pending_count]);
}

/* Some edges cannot be counted, those to a shared landing pad above all. The compiler takes them
 * for zero. */
static void solve(solver *s, const uint64_t *counters)
{
    const pgo_cfg *cfg = s->cfg;
    uint32_t edge_count = pgo_cfg_edge_count(cfg);
    for (uint32_t e = 0; e < edge_count; e++)
        s->counts->edges[e] = unknown;
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        uint32_t counter = cfg->blocks[b].counter;
        s->counts->blocks[b] = counter == PGO_CFG_NONE ? unknown : (double)counters[counter];
        s->in[b].open = s->links.first[b + 1] - s->links.first[b];
        s->out[b].open = pgo_cfg_degree(cfg, b);
        s->pending[s->pending_count++] = b;
    }
    propagate(s);
    for (int only_throws = 1; only_throws >= 0; only_throws--) {
        for (uint32_t e = 0; e < edge_count; e++) {
            const pgo_cfg_edge *edge = &cfg->edges[e];
            if (!only_throws ||
                (cfg->blocks[edge->from].ending == PGO_ENDS_IN_INVOKE && edge->label))
                set_edge(s, e, 0);
            propagate(s);
        }
    }
    s->counts->blocks[0] = fmax(0, s->counts->blocks[0]);
}

bool pgo_solve_counts(pgo_cfg_counts *counts, const pgo_cfg *cfg, const uint64_t *counters,
                      pgo_arena *arena, pgo_failure *err)
{
    size_t blocks = cfg->block_count, edges = pgo_cfg_edge_count(cfg);
    pgo_arena scratch = {0};
    *counts = (pgo_cfg_counts){PGO_ARENA_NEW(arena, double, blocks, err),
                               PGO_ARENA_NEW(arena, double, edges, err)};
    solver s = {cfg, .counts = counts, .in = PGO_ARENA_NEW(&scratch, side, blocks, err),
                .out = PGO_ARENA_NEW(&scratch, side, blocks, err),
                .pending = PGO_ARENA_NEW(&scratch, uint32_t, blocks + 2 * edges, err)};
    if (pgo_cfg_link(&s.links, cfg, false, &scratch, err) && pgo_ok(err))
        solve(&s, counters);
    pgo_arena_free(&scratch);
    return pgo_ok(err);
}

double pgo_record_total(const pgo_record *record)
{
    double total = 0;
    for (uint32_t i = 0; i < record->shape.counters && !pgo_record_is_pseudo(record); i++)
        total += (double)record->counters[i];
    return total;
}
