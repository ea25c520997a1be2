#include "carry/links.h"

enum { MAX_BRIDGES = 8 }; /* in a row; they may run in a circle */

bool pgo_cfg_link(pgo_cfg_links *links, const pgo_cfg *cfg, bool crosses_bridges, pgo_arena *arena,
                  pgo_failure *err)
{
    uint32_t count = pgo_cfg_edge_count(cfg);
    uint32_t *targets = PGO_ARENA_NEW(arena, uint32_t, count, err);
    uint32_t *first = PGO_ARENA_NEW(arena, uint32_t, cfg->block_count + 2, err);
    uint32_t *ways = PGO_ARENA_NEW(arena, uint32_t, count, err);
    if (!targets || !first || !ways)
        return false;
    for (uint32_t e = 0; e < count; e++) {
        uint32_t to = cfg->edges[e].to;
        for (int i = 0; crosses_bridges && i < MAX_BRIDGES && pgo_cfg_is_bridge(cfg, to); i++)
            to = cfg->edges[cfg->blocks[to].first_edge].to;
        targets[e] = to;
        first[to + 2] += !crosses_bridges || !pgo_cfg_is_bridge(cfg, cfg->edges[e].from);
    }
    for (uint32_t b = 0; b < cfg->block_count; b++)
        first[b + 2] += first[b + 1];
    for (uint32_t e = 0; e < count; e++)
        if (!crosses_bridges || !pgo_cfg_is_bridge(cfg, cfg->edges[e].from))
            ways[first[targets[e] + 1]++] = e;
    *links = (pgo_cfg_links){cfg, targets, first, ways};
    return true;
}
