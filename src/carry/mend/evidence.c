#include "carry/mend/evidence.h"

#include <math.h>

/* The odds of an edge, where nothing else is known. */
static const double throwing = 1e-7, doomed = 1e-5, unexpected = 0.005, leaving_loop = 0.5;
static const double unusual = 0.15, calling = 0.4;
static const double novel = 0.2; /* it leads to code that is new, or never ran */

/* The trust in an old branch that has but one target in common with the new one. */
static const double half_seen = 0.8;

/* The trust from which a precedent is the same branch, moved. */
static const double sure = 0.95;

static void normalise(double *shares, uint32_t count)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += shares[i];
    for (uint32_t i = 0; i < count; i++)
        shares[i] = sum > 0 ? shares[i] / sum : 1.0 / count;
}

/* The block beyond a bridge, if the edge leads to one. */
static uint32_t target_of(const pgo_cfg *cfg, uint32_t edge)
{
    uint32_t to = cfg->edges[edge].to;
    return pgo_cfg_is_bridge(cfg, to) ? cfg->edges[cfg->blocks[to].first_edge].to : to;
}

static double odds_of(const pgo_evidence *v, uint32_t b, uint32_t i)
{
    const pgo_cfg_block *block = &v->cfg->blocks[b];
    uint32_t to = target_of(v->cfg, block->first_edge + i);
    if (block->ending == PGO_ENDS_IN_INVOKE)
        return i ? throwing : 1;
    if (v->loops.is_doomed[to])
        return doomed;
    if (block->hint == PGO_EXPECTED || block->hint == PGO_UNEXPECTED)
        return block->hint == (i ? PGO_EXPECTED : PGO_UNEXPECTED) ? unexpected : 1;
    double odds = 1;
    if (v->loops.depths[to] < v->loops.depths[b])
        odds *= leaving_loop;
    else if (block->hint == (i ? PGO_USUAL : PGO_UNUSUAL))
        odds *= unusual;
    if (v->known[to] <= 0)
        odds *= novel;
    if (v->cfg->blocks[to + 1].first_call > v->cfg->blocks[to].first_call)
        odds *= calling;
    return odds;
}

static void guess(const pgo_evidence *v, uint32_t b, double *chances)
{
    for (uint32_t i = 0; i < pgo_cfg_degree(v->cfg, b); i++)
        chances[i] = odds_of(v, b, i);
    normalise(chances, pgo_cfg_degree(v->cfg, b));
}

/* The edges of a matched pair of blocks, while they are being paired. */
typedef struct edge_pairing {
    const pgo_evidence *evidence;
    uint32_t old_first, old_count, new_first, new_count;
    double *counts; /* of the new edges; negative until they are found */
    bool *is_used;  /* of the old ones */
    uint32_t found;
} edge_pairing;

enum { BY_TARGET = 1, BY_LABEL = 2 };

/* 0 if the edge has nothing to go by. */
static uint64_t edge_key(int by, uint32_t old_target, uint32_t label)
{
    if (by & BY_TARGET && old_target == PGO_CFG_NONE)
        return 0;
    return pgo_hash_pair(by & BY_TARGET ? old_target + 1ULL : 0, by & BY_LABEL ? label + 1ULL : 0);
}

typedef struct edge_group {
    double count;
    uint32_t new_edges;
} edge_group;

/* New edges share the count of the old ones that have their key. */
static void pair_edges(edge_pairing *p, int by, pgo_failure *err)
{
    const pgo_evidence *v = p->evidence;
    const pgo_cfg_edge *old = v->old->cfg->edges, *new = v->cfg->edges;
    pgo_map leaders = {0}; /* one more than the first old edge of each key */
    edge_group *groups = PGO_NEW(edge_group, p->old_count + 1, err);
    uint32_t *group_of = PGO_NEW(uint32_t, p->old_count + p->new_count, err);
    for (uint32_t i = 0, e = p->old_first; i < p->old_count && pgo_ok(err); i++, e++) {
        uint64_t key = edge_key(by, v->match->old.targets[e], old[e].label);
        uint64_t *leader = p->is_used[i] ? NULL : pgo_map_insert(&leaders, key, err);
        if (!leader)
            continue;
        group_of[i] = *leader = *leader ? *leader : i + 1;
        groups[group_of[i]].count += v->old->counts.edges[e];
    }
    for (uint32_t i = 0, e = p->new_first; i < p->new_count && pgo_ok(err); i++, e++) {
        uint64_t key = edge_key(by, v->match->old_blocks[v->match->new.targets[e]], new[e].label);
        const uint64_t *leader = key && p->counts[i] < 0 ? pgo_map_find(&leaders, key) : NULL;
        if (leader)
            groups[group_of[p->old_count + i] = (uint32_t)*leader].new_edges++;
    }
    for (uint32_t i = 0; i < p->old_count + p->new_count && pgo_ok(err); i++) {
        const edge_group *group = &groups[group_of[i]];
        if (group->new_edges && i < p->old_count) {
            p->is_used[i] = true;
        } else if (group->new_edges) {
            p->counts[i - p->old_count] = group->count / group->new_edges;
            p->found++;
        }
    }
    pgo_map_free(&leaders);
    free(groups);
    free(group_of);
}

/* Edges go by the blocks that they lead to, since conditions are inverted and cases renumbered. */
static void pair_all_edges(edge_pairing *p, const pgo_cfg_block *was, const pgo_cfg_block *is,
                           pgo_failure *err)
{
    for (uint32_t i = 0; i < p->new_count; i++)
        p->counts[i] = -1;
    bool has_labels = was->ending == is->ending && is->ending != PGO_ENDS_IN_JUMP;
    if (has_labels)
        pair_edges(p, BY_TARGET | BY_LABEL, err);
    if (p->found < p->new_count && is->ending != PGO_ENDS_IN_INVOKE)
        pair_edges(p, BY_TARGET, err);
    bool tests_the_same = was->condition.shallow == is->condition.shallow;
    if (p->found < p->new_count && has_labels &&
        (tests_the_same || is->ending > PGO_ENDS_IN_BRANCH))
        pair_edges(p, BY_LABEL, err);
}

/* What the old edges that are left had is shared by the guessed `chances`. If the branch tests
 * something else now, the edges that were paired take their part of that too. */
static void share_rest(edge_pairing *p, const double *chances, bool is_same_branch)
{
    double rest = 0, takers = 0;
    for (uint32_t i = 0; i < p->old_count; i++)
        rest += p->is_used[i] ? 0 : p->evidence->old->counts.edges[p->old_first + i];
    for (uint32_t i = 0; i < p->new_count; i++)
        takers += p->counts[i] < 0 || !is_same_branch ? chances[i] : 0;
    for (uint32_t i = 0; i < p->new_count; i++)
        if (p->counts[i] < 0 || !is_same_branch)
            p->counts[i] = fmax(0, p->counts[i]) + rest * chances[i] / takers;
    normalise(p->counts, p->new_count);
}

/* The shares of the edges by the block's own old branch, and the trust that they deserve. */
static double observe(const pgo_evidence *v, uint32_t b, double *shares, pgo_failure *err)
{
    if (!v->match || v->known[b] <= 0)
        return 0;
    uint32_t old = v->match->old_blocks[b];
    const pgo_cfg_block *was = &v->old->cfg->blocks[old], *is = &v->cfg->blocks[b];
    edge_pairing p = {v,
                      was->first_edge,
                      pgo_cfg_degree(v->old->cfg, old),
                      is->first_edge,
                      pgo_cfg_degree(v->cfg, b),
                      shares};
    if (p.old_count < 2 ||
        (was->ending == PGO_ENDS_IN_INVOKE) != (is->ending == PGO_ENDS_IN_INVOKE))
        return 0;
    p.is_used = PGO_NEW(bool, p.old_count, err);
    if (p.is_used)
        pair_all_edges(&p, was, is, err);
    bool is_same_branch = p.found == p.new_count || p.new_count > 2;
    if (p.found && pgo_ok(err))
        share_rest(&p, &v->chances[is->first_edge], is_same_branch);
    free(p.is_used);
    if (!p.found)
        return 0;
    return is_same_branch ? 1 : half_seen;
}

/* A loop's turns are the inverse of its chance to be left, so that is blended by ratio: a hundredth
 * of a guess, if added, would end every loop after some hundred turns. */
static void blend(const pgo_evidence *v, uint32_t b, const double *shares, double *chances)
{
    double trust = v->trust[b];
    uint32_t degree = pgo_cfg_degree(v->cfg, b);
    for (uint32_t i = 0; i < degree; i++) {
        uint32_t to = target_of(v->cfg, v->cfg->blocks[b].first_edge + i);
        if (trust >= sure && shares[i] > 0 && v->loops.depths[to] < v->loops.depths[b])
            chances[i] = shares[i] * pow(chances[i] / shares[i], 1 - trust);
        else
            chances[i] = trust * shares[i] + (1 - trust) * chances[i];
    }
    normalise(chances, degree);
}

static void weigh_branch(pgo_evidence *v, uint32_t b, double *room, pgo_failure *err)
{
    double *chances = &v->chances[v->cfg->blocks[b].first_edge];
    uint32_t degree = pgo_cfg_degree(v->cfg, b);
    guess(v, b, chances);
    if (degree < 2)
        return;
    v->trust[b] = observe(v, b, room, err);
    v->is_seen[b] = v->trust[b] == 1;
    double recalled = v->is_seen[b] ? 0 : pgo_recall_branch(v->scopes, v->cfg, b, room + degree);
    if (recalled > v->trust[b]) {
        v->trust[b] = recalled;
        room += degree;
    }
    if (v->trust[b] > 0)
        blend(v, b, room, chances);

    /* Calls seldom throw and errors seldom happen, with or without a precedent. */
    for (uint32_t i = 0; i < degree; i++)
        if (chances[i] >= 1 - 2 * unexpected)
            v->trust[b] = fmax(v->trust[b], 0.9);
}

static double limit_of(const pgo_evidence *v, const pgo_cfg_block *block)
{
    double limit = INFINITY;
    for (uint32_t i = block->first_call; i < block[1].first_call; i++) {
        double calls = pgo_old_calls_of(v->job, v->cfg->calls[i]);
        if (calls >= 0)
            limit = fmin(limit, calls);
    }
    return limit;
}

bool pgo_gather_evidence(pgo_evidence *v, pgo_arena *arena, pgo_failure *err)
{
    size_t blocks = v->cfg->block_count, edges = pgo_cfg_edge_count(v->cfg);
    v->known = PGO_ARENA_NEW(arena, double, blocks, err);
    v->limits = PGO_ARENA_NEW(arena, double, blocks, err);
    v->trust = PGO_ARENA_NEW(arena, double, blocks, err);
    v->is_seen = PGO_ARENA_NEW(arena, bool, blocks, err);
    v->chances = PGO_ARENA_NEW(arena, double, edges, err);
    double *room = PGO_ARENA_NEW(arena, double, 2 * edges, err);
    pgo_find_loops(&v->loops, v->cfg, arena, err);
    for (uint32_t b = 0; b < blocks && pgo_ok(err); b++) {
        uint32_t old = v->match ? v->match->old_blocks[b] : PGO_CFG_NONE;
        v->known[b] = old == PGO_CFG_NONE ? -1 : v->old->counts.blocks[old];
        v->limits[b] = limit_of(v, &v->cfg->blocks[b]);
    }
    for (uint32_t b = 0; b < blocks && pgo_ok(err); b++)
        weigh_branch(v, b, room, err);
    return pgo_ok(err);
}
