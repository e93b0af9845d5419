#include "model/state/outcome.h"

#include <stdarg.h>
#include <stdio.h>

struct outcome done(void)
{
    struct outcome outcome; /* not zeroed, for its size */

    outcome.status = STATUS__OK;
    outcome.job_id = 0;
    outcome.is_too_new = false;
    outcome.attribute[0] = outcome.reason.text[0] = '\0';
    return outcome;
}

struct outcome done_but(const char *format, ...)
{
    struct outcome outcome = done();
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(outcome.reason.text, sizeof outcome.reason.text, format, arguments);
    va_end(arguments);
    return outcome;
}

struct outcome refuse(Status status, const char *format, ...)
{
    struct outcome outcome = {.status = status};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(outcome.reason.text, sizeof outcome.reason.text, format, arguments);
    va_end(arguments);
    return outcome;
}

struct outcome with_warning(struct outcome outcome, struct outcome other)
{
    if (!refused(&outcome) && *other.reason.text)
        error_set(&outcome.reason, "%s%s%s", outcome.reason.text, *outcome.reason.text ? "; " : "",
                  other.reason.text);
    return outcome;
}
