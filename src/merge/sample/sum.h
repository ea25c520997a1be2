/* Merging sample profiles.
 *
 * Each worker reads one input whole into a tree of its own, and only then adds that tree to the one
 * result that all workers share. So a damaged input adds nothing, and memory follows the result. */
#ifndef PGO_MERGE_SAMPLE_MERGE_H
#define PGO_MERGE_SAMPLE_MERGE_H

#include "merge/ranks/group.h"
#include "profile/input.h"
#include "sample/read.h"

typedef struct pgo_sample_merge_options {
    pgo_sample_read_options read;
    unsigned threads; /* 0: one for each core */
    bool drop_symbols;
    bool lossless; /* merge an input only if all of it fits; it needs no ranks */
    const pgo_observer *observer;
    pgo_rank_group *ranks; /* or NULL. Only the leader's result is whole */
} pgo_sample_merge_options;

/* Merges the pending inputs and records what became of each. One that is invalid is left out and is
 * no failure. Inputs with and without contexts, or probes, are one. */
pgo_sample_profile *pgo_sample_merge(pgo_input *inputs, size_t count,
                                     const pgo_sample_merge_options *options, pgo_failure *err);

#endif
