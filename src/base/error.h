/* Recording failures and passing on warnings.
 *
 * A function that can fail takes a pgo_error last and returns false or NULL. Errors are sticky:
 * once one is set, later ones are only its consequences and are dropped. */
#ifndef PGO_BASE_ERROR_H
#define PGO_BASE_ERROR_H

#include "pgokit/error.h"

#include <inttypes.h>
#include <stdbool.h>

#define PGO_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline bool pgo_ok(const pgo_error *err)
{
    return err->status == PGO_OK;
}

/* Cheaper than zeroing the whole message. */
static inline void pgo_error_clear(pgo_error *err)
{
    err->status = PGO_OK;
    err->message[0] = '\0';
}

PGO_PRINTF(3) void pgo_error_set(pgo_error *err, pgo_status status, const char *format, ...);

/* Like pgo_error_set, followed by the text of errno, after ": " unless it stands alone. */
PGO_PRINTF(2) void pgo_error_set_errno(pgo_error *err, const char *format, ...);

/* Puts "CONTEXT: " before the message of a set error. Whoever opened a file adds its path. */
PGO_PRINTF(2) void pgo_error_within(pgo_error *err, const char *format, ...);

/* Adds to the end of the message of a set error. */
PGO_PRINTF(2) void pgo_error_append(pgo_error *err, const char *format, ...);

static inline bool pgo_failure(void)
{
    return false;
}

/* These yield false in a way that static analysis sees: `return pgo_fail(err, ...);` */
#define pgo_fail(...) (pgo_error_set(__VA_ARGS__), pgo_failure())
#define pgo_fail_errno(...) (pgo_error_set_errno(__VA_ARGS__), pgo_failure())

PGO_PRINTF(2) void pgo_warn(const pgo_observer *observer, const char *format, ...);
PGO_PRINTF(2) void pgo_note(const pgo_observer *observer, const char *format, ...);
void pgo_progress(const pgo_observer *observer, const char *activity, uint64_t done,
                  uint64_t total);

#endif
