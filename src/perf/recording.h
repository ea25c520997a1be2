/* Recordings, read as a stream of samples of one binary.
 *
 * A recording is perf.data or the text of `perf script`. It is read once, in blocks, by several
 * threads, which follow the address space of each process and hand every sample that touches the
 * binary to a sink, in the binary's own addresses. The rest are counted by cause. */
#ifndef PGO_PERF_RECORDING_H
#define PGO_PERF_RECORDING_H

#include "base/buffer.h"
#include "perf/image.h"
#include "perf/samples.h"

#include <stdio.h>

typedef struct pgo_recording_options {
    pgo_image_options image;
    bool has_pid;
    int32_t pid;
    bool may_be_absent; /* so a binary that is not mapped has no samples, and earns no warning */
    unsigned threads;
    pgo_buffer *mmap_log; /* gets a line for each mmap event; may be NULL */
    const pgo_observer *observer;
} pgo_recording_options;

typedef struct pgo_recording pgo_recording;

/* What the options point to must outlive the result. */
pgo_recording *pgo_recording_new(const pgo_recording_options *options, pgo_failure *err);
void pgo_recording_free(pgo_recording *recording);

typedef enum pgo_recording_format {
    PGO_RECORDING_SCRIPT,    /* text; perf.data is recognised and read too */
    PGO_RECORDING_PERF_DATA, /* anything else is an error */
    /* `perf report -D` of data accesses. Read it last: where it has no mmap events, those of the
     * recording before it hold. Its samples go to `access` and are not in the account. */
    PGO_RECORDING_ACCESSES,
} pgo_recording_format;

typedef struct pgo_recording_input {
    const char *path; /* "-" is standard input */
    pgo_recording_format format;
    FILE *copy; /* if not NULL, this is read instead; see pgo_stream_spool */
} pgo_recording_input;

/* Reads one recording; call it for each. Warns if the binary's preferred
 * address had to be used. Fails for text with no samples, and for a kernel that is not mapped. */
bool pgo_recording_read(pgo_recording *recording, pgo_recording_input input,
                        const pgo_recording_sink *sink, pgo_failure *err);

const pgo_recording_account *pgo_recording_account_of(const pgo_recording *recording);

/* Most samples first. The array is owned, and its paths are the recording's. */
pgo_recording_file *pgo_recording_files(const pgo_recording *recording, size_t *count,
                                        pgo_failure *err);

#endif
