#include "profile/loss.h"

#include <stdarg.h>
#include <stdio.h>

static void pass_on(void *context, pgo_severity severity, const char *text)
{
    const pgo_observer *next = ((pgo_loss_guard *)context)->next;
    if (next && next->message)
        next->message(next->context, severity, text);
}

const pgo_observer *pgo_guard_against_loss(pgo_loss_guard *guard, const pgo_observer *next,
                                           pgo_failure *err)
{
    *guard = (pgo_loss_guard){{.message = pass_on, .context = guard}, next, err};
    return &guard->observer;
}

void pgo_warn_of_loss(const pgo_observer *observer, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (observer && observer->message == pass_on)
        pgo_failure_set(((pgo_loss_guard *)observer->context)->err, PGO_INCOMPATIBLE,
                        "--consume would lose data, so nothing was changed: %s", text);
    else
        pgo_warn(observer, "%s", text);
}
