/* The edges that lead to each block of a graph. */
#ifndef PGO_CARRY_LINKS_H
#define PGO_CARRY_LINKS_H

#include "carry/cfg.h"

typedef struct pgo_cfg_links {
    const pgo_cfg *cfg;
    uint32_t *targets;      /* of each edge */
    uint32_t *first, *ways; /* ways[first[b]] up to ways[first[b + 1]] are the edges to block b */
} pgo_cfg_links;

/* A block that only passes control on. The compiler makes one wherever it wants to count an edge,
 * so they come and go by chance. */
static inline bool pgo_cfg_is_bridge(const pgo_cfg *cfg, uint32_t block)
{
    return block && pgo_cfg_block_size(cfg, block) == 0 && pgo_cfg_degree(cfg, block) == 1;
}

/* With `crosses_bridges`, an edge leads to the block beyond them, and theirs are not listed. */
bool pgo_cfg_link(pgo_cfg_links *links, const pgo_cfg *cfg, bool crosses_bridges, pgo_arena *arena,
                  pgo_failure *err);

#endif
