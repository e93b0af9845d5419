#include "model/outcome.h"

#include <stdarg.h>
#include <stdio.h>

struct outcome done(void)
{
    return (struct outcome){.status = STATUS__OK};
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
