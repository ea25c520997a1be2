/* A *slot* is a profile laid out in pages, in which one process at a time counts.
 *
 * Increments are not atomic, so two processes in the same memory would lose some. Each therefore
 * takes a slot that no living process has, or appends one, and readers sum them. A file has as many
 * slots for a module as it has had processes at once.
 *
 * In a pool, whose processes may be in any container, a slot is held by a lock on a byte far past
 * the end. The mapping keeps that lock until the process ends, however it ends. Other files are
 * also written by runtimes that lock every byte and would wait for ever, so there the owner's
 * process id stands in the padding before the counters. */
#ifndef PGO_RT_SLOTS_H
#define PGO_RT_SLOTS_H

#include "../merge/stored.h"
#include "file.h"

#pragma GCC visibility push(hidden)

/* A pass over the profiles of one module in a file. */
typedef struct {
    const pgo_rt_module *module;
    pgo_rt_span contents;
    size_t page;
    bool pooled;
    bool met_other; /* something else follows the last profile found; in a pool, that is damage */
    size_t at;      /* where the search goes on */
} pgo_rt_walk;

/* Leaves `stored` alone if there is no further one. */
bool pgo_rt_next_profile(pgo_rt_walk *walk, pgo_rt_stored *stored);

/* Goes on to the first slot that can be claimed, and claims it. The file must be locked. */
bool pgo_rt_find_free_slot(const pgo_rt_file *file, pgo_rt_walk *walk, off_t *at);
/* PGO_RT_BUSY if another process has it. */
int pgo_rt_claim_slot(const pgo_rt_file *file, const pgo_rt_walk *walk, off_t at);

/* Where the counters or the bitmap lie in a slot. */
size_t pgo_rt_offset_of(const pgo_rt_module *m, size_t page, unsigned part);

#pragma GCC visibility pop

#endif
