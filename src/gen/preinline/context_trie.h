/* The contexts of a profile as a tree whose branches can be cut off and grafted onto the root,
 * which is what happens to a callee, and all below it, once it is decided not to inline it. */
#ifndef PGO_GEN_PREINLINE_CONTEXT_TRIE_H
#define PGO_GEN_PREINLINE_CONTEXT_TRIE_H

#include "gen/preinline/sizes.h"

/* Twig 0 is the root. Grafting may move the samples that a twig started with to another twig, so
 * the fields from `node` to `is_inlined` are about those samples, wherever they now are. */
typedef struct pgo_trie_node {
    const pgo_sample_name *name;
    pgo_location site;
    uint64_t rank; /* by which children are listed, except the root's */
    uint32_t parent, first_child, next;
    uint32_t finger; /* a child from which to start a search, or 0 */
    uint32_t holds;  /* the twig whose original samples are here; 0 if there are none */
    uint32_t heir;   /* the twig to which this one has been added; 0 while it lives */

    pgo_sample_node *node;
    uint32_t holder; /* 0 if there were none, or once they are added to others */
    uint16_t depth;  /* of their context */
    bool is_inlined;

    bool is_bare; /* it has an heir, and its children have gone there too */
} pgo_trie_node;

/* Set `sizes`, whose conversion has the profile, and start the rest at zero. */
typedef struct pgo_context_trie {
    pgo_sizes *sizes;
    PGO_VEC(pgo_trie_node) twigs; /* those that started at one depth are in order from left to right */
    uint32_t *bases;         /* by the id of a name, its child of the root or 0 */
} pgo_context_trie;

bool pgo_context_trie_build(pgo_context_trie *forest);
void pgo_context_trie_free(pgo_context_trie *forest);

/* NULL if the twig has none. */
static inline pgo_sample_node *pgo_context_trie_samples(const pgo_context_trie *forest, uint32_t twig)
{
    return forest->twigs.items[forest->twigs.items[twig].holds].node;
}

/* Moves a twig to the root, adding it and its descendants to their like there. */
bool pgo_context_trie_promote(pgo_context_trie *forest, uint32_t twig);

/* Makes the profile that of the root's children and of the samples that are inlined. */
bool pgo_context_trie_store(pgo_context_trie *forest);

#endif
