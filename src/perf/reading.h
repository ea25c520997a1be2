/* The reading of one recording. Its threads take turns at the front of the stream, where they
 * apply the events and cut off a block of samples, and then work through their blocks at once. */
#ifndef PGO_PERF_READING_H
#define PGO_PERF_READING_H

#include "perf/stream.h"
#include "perf/translator.h"

typedef struct pgo_reading {
    const char *path;
    pgo_stream stream;
    pgo_spaces *spaces;
    pgo_recording_account *account; /* for what the front of the stream tells */
    const pgo_observer *observer;
    unsigned workers;
    pgo_translator **translators; /* one for each worker */
} pgo_reading;

typedef struct pgo_stages {
    /* For one thread at a time: gives the worker its next block. False at the end. */
    bool (*take)(void *context, unsigned worker, pgo_block_context *block_context,
                 pgo_failure *err);
    bool (*work)(void *context, pgo_translator *translator, pgo_failure *err);
    void *context;
    /* May be NULL. Reads ahead, on many threads at once, what take number `turn` will need. */
    bool (*fetch)(void *context, unsigned worker, uint64_t turn, pgo_failure *err);
} pgo_stages;

bool pgo_reading_run(pgo_reading *reading, pgo_stages stages, pgo_failure *err);

#define PGO_DIRECTORY_REMEDY                                                                       \
    "as perf record --threads leaves them; join them with perf inject -i DIRECTORY -o - >FILE"

#endif
