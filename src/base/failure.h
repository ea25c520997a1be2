/* Recording failures and passing on warnings.
 *
 * A function that can fail takes a pgo_failure last and returns false or NULL. Failures are sticky:
 * once one is set, later ones are only its consequences and are dropped.
 *
 * Whoever finds the fault gives the cause. On the way up, callers fill in what only they know: the
 * place, the file, the remedy. The parts stay apart until pgo_describe joins them for a person:
 *
 *     FILE: HEADING: PLACE: CAUSE (ITEM); REMEDY */
#ifndef PGO_BASE_FAILURE_H
#define PGO_BASE_FAILURE_H

#include "pgokit/error.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#define PGO_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* All zero is no failure. The other fields mean something only once `status` is set. */
typedef struct pgo_failure {
    pgo_status status;
    const char *heading; /* static; the words of LLVM's that scripts look for, or NULL */
    char file[1024];     /* cut short, so that a very long path cannot push the cause out */
    char place[1024];    /* from the outside in */
    char cause[sizeof(pgo_error)];
    char item[768]; /* what was being read */
    char remedy[512];
} pgo_failure;

/* The heading of input that ends too soon, unless its reader gives another. */
#define PGO_TRUNCATED_DATA "truncated profile data"

static inline bool pgo_ok(const pgo_failure *err)
{
    return err->status == PGO_OK;
}

/* Cheaper than zeroing it. */
static inline void pgo_failure_clear(pgo_failure *err)
{
    err->status = PGO_OK;
}

/* Each of these sets a failure, unless one is set already. */

PGO_PRINTF(5)
void pgo_failure_start(pgo_failure *err, const char *file, pgo_status status, const char *heading,
                       const char *format, ...);
#define pgo_failure_set(err, status, ...) pgo_failure_start(err, NULL, status, NULL, __VA_ARGS__)
#define pgo_failure_set_in(err, file, status, ...)                                                 \
    pgo_failure_start(err, file, status, NULL, __VA_ARGS__)
#define pgo_failure_set_as(err, status, heading, ...)                                              \
    pgo_failure_start(err, NULL, status, heading, __VA_ARGS__)

/* The cause is what failed, if that is given, and then the text of errno. */
PGO_PRINTF(2) void pgo_failure_set_errno(pgo_failure *err, const char *format, ...);
void pgo_failure_set_errno_in(pgo_failure *err, const char *file, const char *what_failed);

/* A copy of `other`, if that is set. Returns whether `err` is still clear. */
bool pgo_failure_take(pgo_failure *err, const pgo_failure *other);

/* The same, for a failure that means something else to the caller: a missing executable, say, makes
 * the file that needs it unusable, not missing. Running out of memory stays what it is. */
bool pgo_failure_take_as(pgo_failure *err, const pgo_failure *other, pgo_status status);

static inline bool pgo_false(void)
{
    return false;
}

/* These yield false in a way that static analysis sees: `return pgo_fail(err, ...);` */
#define pgo_fail(...) (pgo_failure_set(__VA_ARGS__), pgo_false())
#define pgo_fail_in(...) (pgo_failure_set_in(__VA_ARGS__), pgo_false())
#define pgo_fail_as(...) (pgo_failure_set_as(__VA_ARGS__), pgo_false())
#define pgo_fail_errno(...) (pgo_failure_set_errno(__VA_ARGS__), pgo_false())
#define pgo_fail_errno_in(...) (pgo_failure_set_errno_in(__VA_ARGS__), pgo_false())

/* Each of these adds to a failure that is set, and does nothing otherwise. */

/* The file, which whoever opened it names; or a place that holds those named so far. A file that
 * was named before, such as one that this file refers to, becomes a part of the place. */
void pgo_failure_in(pgo_failure *err, const char *file);
PGO_PRINTF(2) void pgo_failure_at(pgo_failure *err, const char *format, ...);

/* The record, function or line of a list that was being read. Unlike a place it is printed after
 * the cause, which suits messages whose first words scripts look for. */
PGO_PRINTF(2) void pgo_failure_in_item(pgo_failure *err, const char *format, ...);

/* More of the cause, such as the next item of a list. */
PGO_PRINTF(2) void pgo_failure_append(pgo_failure *err, const char *format, ...);

/* One more thing that the user can do. */
PGO_PRINTF(2) void pgo_failure_advise(pgo_failure *err, const char *format, ...);

/* The failure as users get it. `pgo_describe(err).message` lasts to the end of its statement. */
pgo_error pgo_describe(const pgo_failure *err);

/* Reports a failure that does not stop the work as a warning. */
void pgo_warn_of(const pgo_observer *observer, const pgo_failure *failure);

/* These do nothing if the observer is NULL, or has no function for them. */
PGO_PRINTF(2) void pgo_warn(const pgo_observer *observer, const char *format, ...);
PGO_PRINTF(2) void pgo_note(const pgo_observer *observer, const char *format, ...);
void pgo_progress(const pgo_observer *observer, const char *activity, uint64_t done,
                  uint64_t total);

#endif
