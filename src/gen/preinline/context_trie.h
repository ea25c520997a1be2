/* The contexts of a profile as a trie whose subtrees can be promoted to the root, which is what
 * happens to a callee, and all below it, once it is decided not to inline it. */
#ifndef PGO_GEN_PREINLINE_CONTEXT_TRIE_H
#define PGO_GEN_PREINLINE_CONTEXT_TRIE_H

#include "gen/preinline/sizes.h"

/* Node 0 is the root. Promotion may move the samples that a node started with to another node, so
 * the fields from `samples` to `is_inlined` are about those samples, wherever they now are. */
typedef struct pgo_trie_node {
    const pgo_sample_name *name;
    pgo_location site;
    uint64_t rank; /* by which children are listed, except the root's */
    uint32_t parent, first_child, next;
    uint32_t finger;      /* a child from which to start a search, or 0 */
    uint32_t samples_of;  /* the node whose original samples are here; 0 if there are none */
    uint32_t merged_into; /* the node to which this one has been added; 0 while it lives */

    pgo_sample_node *samples;
    uint32_t samples_at; /* 0 if there were none, or once they are added to others */
    uint16_t depth;      /* of their context */
    bool is_inlined;

    bool has_moved_children; /* it was merged, and its children have gone there too */
} pgo_trie_node;

/* Set `sizes`, whose conversion has the profile, and start the rest at zero. */
typedef struct pgo_context_trie {
    pgo_sizes *sizes;
    PGO_VEC(pgo_trie_node)
    nodes;           /* those that started at one depth are in order from left to right */
    uint32_t *bases; /* by the id of a name, its child of the root or 0 */
} pgo_context_trie;

bool pgo_context_trie_build(pgo_context_trie *trie);
void pgo_context_trie_free(pgo_context_trie *trie);

/* NULL if the node has none. */
static inline pgo_sample_node *pgo_context_trie_samples(const pgo_context_trie *trie, uint32_t node)
{
    return trie->nodes.items[trie->nodes.items[node].samples_of].samples;
}

/* Moves a node to the root, adding it and its descendants to the equal contexts there. */
bool pgo_context_trie_promote(pgo_context_trie *trie, uint32_t node);

/* Makes the profile that of the root's children and of the samples that are inlined. */
bool pgo_context_trie_store(pgo_context_trie *trie);

#endif
