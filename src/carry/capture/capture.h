/* Running the user's compiler command, and adding the graphs that it instruments to a map.
 *
 * The compiler runs once. It is asked to print its IR after the instrumentation pass, and Clang
 * also to keep the names of values and blocks; neither changes the code that it makes. */
#ifndef PGO_CARRY_CAPTURE_CAPTURE_H
#define PGO_CARRY_CAPTURE_CAPTURE_H

#include "carry/capture/command.h"

typedef struct pgo_capture_request {
    const char *map;
    const char *const *words; /* the command */
    size_t count;
    const pgo_compiler_command *command;
    const pgo_observer *observer;
} pgo_capture_request;

/* A compiler that fails is no failure: its status is in `wait_status`, and the map stays as it is.
 * What Clang wrote to standard error, less the dump, goes to `messages`. */
bool pgo_capture(const pgo_capture_request *request, int *wait_status, pgo_buffer *messages,
                 pgo_failure *err);

#endif
