/* Recordings, read as a stream of samples of one binary.
 *
 * A recording is perf.data or the text of `perf script`. It is read once, in blocks, by several
 * threads, which follow the address space of each process and hand every sample that touches the
 * binary to a sink, in the binary's own addresses. The rest are counted by cause. */
#ifndef PGO_PERF_RECORDING_H
#define PGO_PERF_RECORDING_H

#include "base/buffer.h"
#include "binary/symbols.h"

/* Stands for every address that is not in an executable segment of the binary. */
enum { PGO_OUTSIDE = 1 };

typedef struct pgo_branch {
    uint64_t from, to;
} pgo_branch;

/* Borrowed for the time of one call. Either some branch has an end in the binary, or there are no
 * branches and `ip` is in it. Samples without branches are not passed on once the recording is
 * known to have branch records. */
typedef struct pgo_recording_sample {
    uint64_t count;             /* above 1 only in pre-aggregated text */
    uint64_t ip;                /* PGO_OUTSIDE too if the recording leaves it out */
    const pgo_branch *branches; /* newest first, those wholly outside included */
    size_t branch_count;
    const uint64_t *stack; /* the leaf, then return addresses */
    size_t depth;
    bool
        is_hybrid; /* its recording pairs branches with call stacks, though this one may be empty */
} pgo_recording_sample;

/* Both are called from several threads, in any order. `worker` is below
 * pgo_worker_count(threads, SIZE_MAX), and no two calls run with the same one at once. */
typedef struct pgo_recording_sink {
    bool (*sample)(void *context, unsigned worker, const pgo_recording_sample *sample,
                   pgo_failure *err);
    /* The instruction at `ip` touched the binary's own data at `address`. */
    bool (*access)(void *context, unsigned worker, uint64_t ip, uint64_t address, pgo_failure *err);
    void *context;
} pgo_recording_sink;

typedef struct pgo_recording_options {
    const pgo_binary *binary;
    const pgo_symbols *symbols; /* needed only for a kernel, to find _text and _stext */
    bool is_kernel;             /* a relocatable binary is a module with or without this */
    uint64_t page_size;         /* a power of two */
    bool has_pid;
    int32_t pid;
    unsigned threads;
    pgo_buffer *mmap_log; /* gets a line for each mmap event; may be NULL */
    const pgo_observer *observer;
} pgo_recording_options;

/* Why a sample was not passed on. */
typedef enum pgo_recording_loss {
    PGO_LOSS_OTHER_PROCESS, /* left out by the pid */
    PGO_LOSS_OTHER_BINARY,
    PGO_LOSS_NO_MAPPING,
    PGO_LOSS_NO_BRANCHES, /* in a recording whose other samples have them */
    PGO_LOSS_DAMAGED,     /* text that starts like a sample and is none */
    PGO_RECORDING_LOSSES
} pgo_recording_loss;

/* Sums over all that was read. `read` is `passed` plus all of `lost`. */
typedef struct pgo_recording_account {
    uint64_t read, passed, lost[PGO_RECORDING_LOSSES];
    uint64_t dropped;           /* by the kernel while recording, so not among those read */
    uint64_t nanoseconds;       /* from the first sample to the last; 0 if times are not recorded */
    bool has_software_branches; /* as `pgokit record --source=software` writes them */
} pgo_recording_account;

/* A file of the recordings that is not the binary, and the samples that fell in it. */
typedef struct pgo_recording_file {
    pgo_str path;
    uint64_t samples;
    bool is_other_build; /* it has the binary's name and another build id */
} pgo_recording_file;

typedef struct pgo_recording pgo_recording;

/* What the options point to must outlive the result. */
pgo_recording *pgo_recording_new(const pgo_recording_options *options, pgo_failure *err);
void pgo_recording_free(pgo_recording *trace);

typedef enum pgo_recording_format {
    PGO_RECORDING_SCRIPT,    /* text; perf.data is recognised and read too */
    PGO_RECORDING_PERF_DATA, /* anything else is an error */
    /* `perf report -D` of data accesses. Read it last: where it has no mmap events, those of the
     * recording before it hold. Its samples go to `access` and are not in the account. */
    PGO_RECORDING_ACCESSES,
} pgo_recording_format;

/* Reads one recording ("-" is standard input); call it for each. Warns if the binary's preferred
 * address had to be used. Fails for text with no samples, and for a kernel that is not mapped. */
bool pgo_recording_read(pgo_recording *trace, const char *path, pgo_recording_format format,
                        const pgo_recording_sink *sink, pgo_failure *err);

const pgo_recording_account *pgo_recording_account_of(const pgo_recording *trace);

/* Those mapped as code, most samples first. The array is owned, and its paths are the trace's. */
pgo_recording_file *pgo_recording_other_files(const pgo_recording *trace, size_t *count,
                                              pgo_failure *err);

/* Where the first executable segment prefers to be, rounded down to a page; a PE image's base. */
uint64_t pgo_preferred_base(const pgo_binary *binary, uint64_t page_size);

#endif
