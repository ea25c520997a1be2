/* Recording a program through perf_event_open, into perf.data. */
#ifndef PGO_RECORD_RECORD_H
#define PGO_RECORD_RECORD_H

#include "record/options.h"

typedef struct pgo_record_result {
    uint64_t samples, lost, bytes;
    int wait_status; /* of the command, as waitpid gives it; 127 or 126 if it could not be run */
    bool has_run;    /* so that status is the command's own */
} pgo_record_result;

/* While this runs, the signals that users send to end a program are passed to the command, or end
 * an attachment. The caller must have one thread. */
bool pgo_make_recording(const pgo_record_options *options, pgo_record_result *result,
                        pgo_failure *err);

#endif
