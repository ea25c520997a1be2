/* Running a command that waits, before it calls exec, until its sampling is ready; and the signals
 * that are meant for it. */
#ifndef PGO_RECORD_LAUNCH_H
#define PGO_RECORD_LAUNCH_H

#include "record/options.h"

#include <signal.h>

typedef struct pgo_signals {
    int fd; /* a signalfd */
    sigset_t old_mask;
    struct sigaction old_child_action;
} pgo_signals;

/* Release them whether or not this succeeds. */
bool pgo_signals_catch(pgo_signals *signals, pgo_failure *err);
void pgo_signals_release(pgo_signals *signals);

/* Passes those that wait on to `command`, if it is not 0, and tells whether there were any. */
bool pgo_signals_pass(const pgo_signals *signals, pid_t command);

typedef struct pgo_launch {
    pid_t pid; /* 0 if there is none */
    int gate;  /* open until the command is released */
} pgo_launch;

bool pgo_launch_prepare(pgo_launch *launch, const pgo_record_options *options,
                        const pgo_signals *signals, pgo_failure *err);

/* Lets the command call exec, and fails if that does. */
bool pgo_launch_release(pgo_launch *launch, const char *name, pgo_failure *err);

/* Whether the command has ended. If it was never released, waiting ends it. */
bool pgo_launch_reap(pgo_launch *launch, bool waits, int *wait_status);

#endif
