/* Chains of callers, and the contexts that they become once recursion is folded and depth limited.
 */
#ifndef PGO_GEN_UNWIND_CHAINS_H
#define PGO_GEN_UNWIND_CHAINS_H

#include "gen/counts.h"
#include "gen/options.h"

/* Removes the second of each two equal, adjacent sequences of `path`, shortest sequences first and
 * up to `longest_cycle`, and then all but the last `max_depth` items. For either limit, -1 is none.
 */
void pgo_path_shorten(pgo_path *path, int longest_cycle, int max_depth);

/* Set the first three fields and start the rest at zero. */
typedef struct pgo_chains {
    pgo_sample_profile *profile;
    const pgo_gen_context_options *options;
    pgo_failure *err;
    pgo_count_table frames;    /* a: a name; b: the location of a call in it; count: free to use */
    pgo_path folded, previous; /* a chain mostly begins as the one before it did, */
    pgo_sample_contexts trail; /* so its contexts are kept, one for each of `previous` */
} pgo_chains;

void pgo_chains_free(pgo_chains *chains);

/* The number that stands in a chain for a call at `at` in function `name`; 0 on failure. */
uint32_t pgo_chains_frame(pgo_chains *chains, const pgo_sample_name *name, pgo_location at);

/* Reverses what a chain has from `first` on: inlined frames are found innermost first. */
void pgo_path_reverse(pgo_path *path, size_t first);

/* The context of `name` under the chain, outermost caller first; NULL on failure. */
pgo_sample_context *pgo_chains_context(pgo_chains *chains, const pgo_path *callers,
                                       const pgo_sample_name *name);

#endif
