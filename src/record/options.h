/* What the user asks of a recording. */
#ifndef PGO_RECORD_OPTIONS_H
#define PGO_RECORD_OPTIONS_H

#include "base/failure.h"

#include <sys/types.h>

typedef enum pgo_record_source {
    PGO_SOURCE_AUTO, /* the first that works of branches, software, cycles and the timer */
    PGO_SOURCE_BRANCHES,
    PGO_SOURCE_CYCLES,
    PGO_SOURCE_TIMER,
    PGO_SOURCE_SOFTWARE, /* branches, found by looking ahead of a sampled thread */
} pgo_record_source;

typedef struct pgo_record_options {
    const char *output;
    char *const *command; /* ended by NULL; or NULL, to attach to `pid` */
    pid_t pid;
    double duration; /* in seconds; 0: until the program ends */
    pgo_record_source source;
    unsigned frequency; /* samples in a second of a thread's running; 0: what suits the source */
    bool with_stacks;
    const pgo_observer *observer;
} pgo_record_options;

#endif
