/* How libpgokit reports failure, warnings and progress. It never prints and never exits. */
#ifndef PGOKIT_ERROR_H
#define PGOKIT_ERROR_H

#include <stdint.h>

#define PGO_API __attribute__((visibility("default")))

typedef enum pgo_status {
    PGO_OK,
    PGO_NO_MEMORY,    /* or no file descriptor: the input is not at fault */
    PGO_SYSTEM,       /* a system call failed */
    PGO_UNRECOGNIZED, /* plainly not a file of the expected sort */
    PGO_TRUNCATED,
    PGO_MALFORMED,
    PGO_UNSUPPORTED,  /* sound, but of an unknown version or past a stated limit */
    PGO_INCOMPATIBLE, /* inputs that cannot be used together */
    PGO_INVALID       /* a request that makes no sense */
} pgo_status;

/* A plain value that the caller owns and starts at zero. The first failure stands. */
typedef struct pgo_error {
    pgo_status status;
    char message[2044]; /* the file, the place, the cause and the remedy */
} pgo_error;

typedef enum pgo_severity { PGO_NOTE, PGO_WARNING } pgo_severity;

/* Hears what does not stop the work. The observer and either function may be NULL. `message` is
 * called on the caller's thread, in an order that does not depend on the number of threads.
 * `progress` may be called from several threads at once. */
typedef struct pgo_observer {
    void (*message)(void *context, pgo_severity severity, const char *text);
    void (*progress)(void *context, const char *activity, uint64_t done, uint64_t total);
    void *context;
} pgo_observer;

#endif
