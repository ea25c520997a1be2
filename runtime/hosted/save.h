/* Getting a module's counts into a file that may already hold others.
 *
 * A pool file holds one raw profile, which is added to. Any other file is a sequence of profiles:
 * each module of a process, and each of its descendants, appends one. The file that was there
 * before the first of them started is an earlier run's, and the first to write replaces it. */
#ifndef PGO_RT_SAVE_H
#define PGO_RT_SAVE_H

#include <stdio.h>

#include "file.h"
#include "name.h"

#pragma GCC visibility push(hidden)

/* A temporal profile is the order of one run, so a pool must not add another to it. */
#define PGO_RT_KEEP_APART (-EALREADY)

typedef struct pgo_rt_request pgo_rt_request;

/* What the environment and the program have chosen. */
typedef struct {
    pgo_rt_pattern pattern;
    uint64_t earlier_file; /* its pgo_rt_identity */
    bool compact;
    FILE *object; /* takes the place of the name */
    int (*save_to_object)(pgo_rt_request *request);
} pgo_rt_settings;

struct pgo_rt_request {
    const pgo_rt_settings *settings;
    const pgo_rt_module *module;
    /* Not 0: for continuous mode. The profile is laid out in pages of this size, and a pool that
     * exists is only checked. */
    size_t page;
    pgo_rt_census census;
    char *path; /* PATH_MAX bytes, which receive the file's name */

    /* Results. The file is still held. */
    bool pooled;
    off_t at;
    pgo_rt_file file;
};

/* Whatever it returns, close the request's file. */
int pgo_rt_save(pgo_rt_request *request);

/* One attempt at it, on a file that is open: may return PGO_RT_RETRY or PGO_RT_KEEP_APART. */
int pgo_rt_update(pgo_rt_request *request, bool compact);

/* Where the counters or the bitmap lie in a profile laid out in pages. */
size_t pgo_rt_offset_of(const pgo_rt_module *m, size_t page, unsigned part);

/* A raw profile without functions that takes up `size` bytes. */
void pgo_rt_make_cover(pgo_rt_cover *cover, const pgo_rt_module *m, size_t size);

#pragma GCC visibility pop

#endif
