#include "base/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define VPRINTF(format_at) __attribute__((format(printf, format_at, 0)))

VPRINTF(3) static void append(char *text, size_t room, const char *format, va_list args)
{
    size_t used = strlen(text);
    vsnprintf(text + used, room - used, format, args);
}

/* Adds `part` to `text`, after `separator` if neither is empty. What does not fit is cut. */
static void join(char *text, size_t room, const char *separator, const char *part)
{
    if (!part || !*part)
        return;
    if (*text)
        strncat(text, separator, room - strlen(text) - 1);
    strncat(text, part, room - strlen(text) - 1);
}

static void start(pgo_failure *err, const char *file, pgo_status status, const char *heading)
{
    err->status = status;
    err->heading = heading;
    err->file[0] = err->place[0] = err->cause[0] = err->item[0] = err->remedy[0] = '\0';
    join(err->file, sizeof err->file, "", file);
}

void pgo_failure_start(pgo_failure *err, const char *file, pgo_status status, const char *heading,
                       const char *format, ...)
{
    if (!pgo_ok(err))
        return;
    start(err, file, status, heading);
    va_list args;
    va_start(args, format);
    append(err->cause, sizeof err->cause, format, args);
    va_end(args);
}

void pgo_failure_set_errno_in(pgo_failure *err, const char *file, const char *what_failed)
{
    int number = errno;
    if (!pgo_ok(err))
        return;
    /* A want of memory or descriptors is no fault of the file, which callers must not drop. */
    bool is_exhausted = number == ENOMEM || number == EMFILE || number == ENFILE;
    start(err, file, is_exhausted ? PGO_NO_MEMORY : PGO_SYSTEM, NULL);
    join(err->cause, sizeof err->cause, "", what_failed);
    join(err->cause, sizeof err->cause, ": ", strerror(number));
    if (number == EMFILE)
        pgo_failure_advise(err, "raise 'ulimit -n', or use fewer threads");
}

void pgo_failure_set_errno(pgo_failure *err, const char *format, ...)
{
    int number = errno;
    char what_failed[sizeof err->cause] = "";
    va_list args;
    va_start(args, format);
    append(what_failed, sizeof what_failed, format, args);
    va_end(args);
    errno = number;
    pgo_failure_set_errno_in(err, NULL, what_failed);
}

bool pgo_failure_take(pgo_failure *err, const pgo_failure *other)
{
    if (pgo_ok(err) && !pgo_ok(other))
        *err = *other;
    return pgo_ok(err);
}

bool pgo_failure_take_as(pgo_failure *err, const pgo_failure *other, pgo_status status)
{
    if (!pgo_ok(err) || pgo_ok(other))
        return pgo_ok(err);
    *err = *other;
    if (err->status != PGO_NO_MEMORY)
        err->status = status;
    return false;
}

static void enclose(pgo_failure *err, const char *outer)
{
    char place[sizeof err->place] = "";
    join(place, sizeof place, "", outer);
    join(place, sizeof place, ": ", err->place);
    memcpy(err->place, place, sizeof place);
}

/* The file that was named turns out to be only a place in something larger. */
static void demote_file(pgo_failure *err)
{
    if (!err->file[0])
        return;
    enclose(err, err->heading);
    enclose(err, err->file);
    err->heading = NULL;
    err->file[0] = '\0';
}

void pgo_failure_in(pgo_failure *err, const char *file)
{
    if (pgo_ok(err))
        return;
    demote_file(err);
    join(err->file, sizeof err->file, "", file);
}

void pgo_failure_at(pgo_failure *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    char outer[sizeof err->place] = "";
    va_list args;
    va_start(args, format);
    append(outer, sizeof outer, format, args);
    va_end(args);
    demote_file(err);
    enclose(err, outer);
}

void pgo_failure_in_item(pgo_failure *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    char item[sizeof err->item] = "";
    va_list args;
    va_start(args, format);
    append(item, sizeof item, format, args);
    va_end(args);
    join(err->item, sizeof err->item, ", ", item);
}

void pgo_failure_append(pgo_failure *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    va_list args;
    va_start(args, format);
    append(err->cause, sizeof err->cause, format, args);
    va_end(args);
}

void pgo_failure_advise(pgo_failure *err, const char *format, ...)
{
    if (pgo_ok(err))
        return;
    char advice[sizeof err->remedy] = "";
    va_list args;
    va_start(args, format);
    append(advice, sizeof advice, format, args);
    va_end(args);
    join(err->remedy, sizeof err->remedy, "; ", advice);
}

pgo_error pgo_describe(const pgo_failure *err)
{
    pgo_error text = {err->status};
    if (pgo_ok(err))
        return text;
    const char *const parts[] = {err->file, err->heading, err->place, err->cause};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        join(text.message, sizeof text.message, ": ", parts[i]);
    if (err->item[0]) {
        join(text.message, sizeof text.message, " (", err->item);
        join(text.message, sizeof text.message, "", ")");
    }
    join(text.message, sizeof text.message, "; ", err->remedy);
    return text;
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

void pgo_warn_of(const pgo_observer *observer, const pgo_failure *failure)
{
    pgo_warn(observer, "%s", pgo_describe(failure).message);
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
