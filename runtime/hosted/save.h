/* Getting a module's counts into a file that may already hold others.
 *
 * A pool file holds one raw profile, which is added to. Any other file is a sequence of profiles:
 * each module of a process, and each of its descendants, appends one. The first of them to start
 * empties the file, which is an earlier run's. */
#ifndef PGO_RT_SAVE_H
#define PGO_RT_SAVE_H

#include <stdio.h>

#include "file.h"
#include "name.h"

#pragma GCC visibility push(hidden)

typedef struct pgo_rt_request pgo_rt_request;

/* What the environment and the program have chosen. */
typedef struct {
    pgo_rt_pattern pattern;
    bool compact;
    bool counts_once; /* PGOKIT_FORK=once */
    FILE *object;     /* takes the place of the name */
    int (*save_to_object)(pgo_rt_request *request);
} pgo_rt_settings;

struct pgo_rt_request {
    const pgo_rt_settings *settings;
    const pgo_rt_module *module;
    /* Not 0: for continuous mode. A slot with pages of this size is claimed or added. */
    size_t page;
    pgo_rt_mark mark;
    char *path; /* PATH_MAX bytes, which receive the file's name */

    /* Results. The file is still locked. */
    bool pooled;
    bool has_earlier_counts; /* the slot is not new */
    off_t at;
    pgo_rt_file file;
};

/* Whatever it returns, close the request's file. */
int pgo_rt_save(pgo_rt_request *request);

/* One attempt at it, on a file that is open: may return PGO_RT_RETRY or PGO_RT_KEEP_APART. */
int pgo_rt_update(pgo_rt_request *request, bool compact);

/* Makes the directory of `path` and, unless it names a pool, empties the file. */
int pgo_rt_begin_run(char path[PATH_MAX], bool pooled);

#pragma GCC visibility pop

#endif
