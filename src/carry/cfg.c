#include "carry/cfg.h"

static bool claim(bool *taken, size_t first, uint32_t index, uint32_t count)
{
    if (index >= count || taken[first + index])
        return false;
    taken[first + index] = true;
    return true;
}

bool pgo_cfg_check(const pgo_cfg *cfg, pgo_failure *err)
{
    const pgo_shape *shape = &cfg->shape;
    size_t wanted = shape->counters + pgo_site_count(shape), found = cfg->site_count;
    for (uint32_t i = 0; i < cfg->block_count; i++)
        found += cfg->blocks[i].counter != PGO_CFG_NONE;
    bool is_sound = found == wanted && shape->counters;
    bool *taken = is_sound ? PGO_NEW(bool, wanted, err) : NULL;
    for (uint32_t i = 0; taken && i < cfg->block_count; i++)
        if (cfg->blocks[i].counter != PGO_CFG_NONE)
            is_sound &= claim(taken, 0, cfg->blocks[i].counter, shape->counters);
    for (uint32_t i = 0; taken && i < cfg->site_count; i++) {
        const pgo_cfg_site *site = &cfg->sites[i];
        if (pgo_cfg_site_is_counter(site))
            is_sound &= claim(taken, 0, site->index, shape->counters);
        else
            is_sound &= claim(taken, shape->counters + pgo_sites_before(shape, site->kind),
                              site->index, shape->sites[site->kind]);
    }
    free(taken);
    if (!is_sound)
        return pgo_fail(err, PGO_MALFORMED, "a counter or value site has no place, or has two");
    return pgo_ok(err);
}

bool pgo_cfg_same_layout(const pgo_cfg *a, const pgo_cfg *b)
{
    if (a->block_count != b->block_count || a->site_count != b->site_count)
        return false;
    for (uint32_t i = 0; i < a->block_count; i++)
        if (pgo_cfg_degree(a, i) != pgo_cfg_degree(b, i) ||
            a->blocks[i].counter != b->blocks[i].counter)
            return false;
    for (uint32_t i = 0; i < pgo_cfg_edge_count(a); i++)
        if (a->edges[i].to != b->edges[i].to)
            return false;
    for (uint32_t i = 0; i < a->site_count; i++) {
        const pgo_cfg_site *x = &a->sites[i], *y = &b->sites[i];
        if (x->kind != y->kind || x->block != y->block || x->index != y->index)
            return false;
    }
    return true;
}

bool pgo_cfg_same_code(const pgo_cfg *a, const pgo_cfg *b)
{
    if (!pgo_cfg_same_layout(a, b))
        return false;
    for (uint32_t i = 0; i < a->block_count; i++)
        if (pgo_cfg_block_size(a, i) != pgo_cfg_block_size(b, i))
            return false;
    size_t count = a->blocks[a->block_count].first_feature;
    return memcmp(a->features, b->features, count * sizeof *a->features) == 0;
}

void pgo_cfg_set_free(pgo_cfg_set *set)
{
    free(set->names.items);
    free(set->functions.items);
    pgo_arena_free(&set->arena);
    *set = (pgo_cfg_set){0};
}
