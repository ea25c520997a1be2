/* The address space of each process, through time.
 *
 * Every event makes a new space that shares the lists of the last, and no space ever changes. So
 * one thread can apply later events while others still translate earlier samples. In text, whose
 * order is that of time, a line's "time" is its offset. */
#ifndef PGO_PERF_ADDRESS_SPACES_H
#define PGO_PERF_ADDRESS_SPACES_H

#include "base/buffer.h"
#include "base/index.h"
#include "base/map.h"
#include "perf/image.h"

#include <pthread.h>

/* Besides real ones: the kernel, and the union of all processes, for samples that name none. */
enum { PGO_KERNEL_PID = -1, PGO_ANY_PID = INT32_MIN };

#define PGO_NEVER UINT64_MAX

/* A path that the recordings mention, alone or with one fingerprint. */
typedef struct pgo_mapped_file {
    pgo_recording_file listed;
    pgo_build_match build; /* the verdict on that fingerprint */
    bool is_foreign;       /* it was mapped as code and did not match */
    /* In the entry of the path alone: what the current recording says of it outside its mappings.
     */
    pgo_fingerprint announced;
} pgo_mapped_file;

/* One item of a list in which the newer hide the older. */
typedef struct pgo_mapping {
    const struct pgo_mapping *older;
    pgo_window window;
    pgo_window span; /* from the first to the last of the binary's code, in this and all older */
    uint32_t file;
    bool is_ours;
} pgo_mapping;

typedef struct pgo_space {
    const struct pgo_space *before;
    uint64_t time, serial;
    const pgo_mapping *own; /* the binary's code, and whatever was later mapped over it */
    const pgo_mapping *foreign;
} pgo_space;

typedef enum pgo_event_kind { PGO_EVENT_MMAP, PGO_EVENT_FORK, PGO_EVENT_EXEC } pgo_event_kind;

typedef struct pgo_event {
    pgo_event_kind kind;
    int32_t pid, parent;
    uint64_t time;
    pgo_mmap map;
    bool is_code;
} pgo_event;

/* How far the events had been applied when a block of samples was handed out. Ignoring what came
 * later makes results independent of the pace of the threads. */
typedef struct pgo_horizon {
    uint64_t serial;
    uint64_t mapped_at; /* when the binary was first mapped, or PGO_NEVER */
} pgo_horizon;

/* Set the fields up to `mmap_log` and the lock, and reset it. */
typedef struct pgo_spaces {
    const pgo_image *image;
    bool has_pid; /* only the process `pid` is wanted */
    int32_t pid;
    bool never_guesses;   /* that the binary is at its preferred address */
    pgo_buffer *mmap_log; /* gets a line for each mmap event; may be NULL */

    pgo_horizon horizon;
    const pgo_mapping *preferred;
    pthread_mutex_t lock; /* guards `newest` and `by_pid` */
    PGO_VEC(const pgo_space *) newest;
    pgo_map by_pid; /* to one more than a position in `newest` */
    pgo_arena history;
    PGO_VEC(pgo_mapped_file) files;
    pgo_index by_path;
    pgo_arena paths;
} pgo_spaces;

/* Forgets all processes and build ids, and keeps the files. */
bool pgo_spaces_reset(pgo_spaces *spaces, pgo_failure *err);
void pgo_spaces_free(pgo_spaces *spaces);

/* Finds or adds. Valid until the next call, and its path for good. */
pgo_mapped_file *pgo_spaces_file(pgo_spaces *spaces, pgo_str path, pgo_fingerprint fingerprint,
                                 pgo_failure *err);

/* Enters a row of a recording's table of build ids. */
bool pgo_spaces_announce(pgo_spaces *spaces, pgo_str path, pgo_fingerprint id, pgo_failure *err);

/* One thread at a time applies events, in the order of their times. */
bool pgo_spaces_apply(pgo_spaces *spaces, const pgo_event *event, pgo_failure *err);

/* A process's space, and the times for which it is that one. */
typedef struct pgo_period {
    const pgo_space *space; /* NULL before its first event */
    uint64_t from, until;
} pgo_period;

/* For any thread. */
pgo_period pgo_spaces_find(pgo_spaces *spaces, int32_t pid, uint64_t time, pgo_horizon horizon);

#endif
