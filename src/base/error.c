#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define VPRINTF(format_at) __attribute__((format(printf, format_at, 0)))

VPRINTF(2) static void append(pgo_error *err, const char *format, va_list args)
{
    size_t used = strlen(err->message);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
}

void pgo_error_set(pgo_error *err, pgo_status status, const char *format, ...)
{
    if (!pgo_ok(err))
        return;
    err->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

void pgo_error_set_errno(pgo_error *err, const char *format, ...)
{
    int cause = errno;
    if (!pgo_ok(err))
        return;
    err->status =
        cause == ENOMEM || cause == EMFILE || cause == ENFILE ? PGO_NO_MEMORY : PGO_SYSTEM;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    char scratch[128];
    pgo_error_append(err, "%s%s%s", err->message[0] ? ": " : "",
                     strerror_r(cause, scratch, sizeof scratch),
                     cause == EMFILE ? "; raise 'ulimit -n', or use fewer threads" : "");
}

void pgo_error_within(pgo_error *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    pgo_error inner = *err;
    va_list args;
    va_start(args, format);
    /* A very long path must not push the cause out. */
    vsnprintf(err->message, sizeof err->message / 2, format, args);
    va_end(args);
    pgo_error_append(err, ": %s", inner.message);
}

void pgo_error_append(pgo_error *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    va_list args;
    va_start(args, format);
    append(err, format, args);
    va_end(args);
}

VPRINTF(3)
static void tell(const pgo_observer *observer, pgo_severity severity, const char *format,
                 va_list args)
{
    if (!observer || !observer->message)
        return;
    char text[16384];
    vsnprintf(text, sizeof text, format, args);
    observer->message(observer->context, severity, text);
}

void pgo_warn(const pgo_observer *observer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tell(observer, PGO_WARNING, format, args);
    va_end(args);
}

void pgo_note(const pgo_observer *observer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tell(observer, PGO_NOTE, format, args);
    va_end(args);
}

void pgo_progress(const pgo_observer *observer, const char *activity, uint64_t done, uint64_t total)
{
    if (observer && observer->progress)
        observer->progress(observer->context, activity, done, total);
}
