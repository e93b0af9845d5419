#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

__attribute__((format(printf, 2, 0))) static void write_line(const char *prefix, const char *format,
                                                             va_list arguments)
{
    char line[2048];

    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "%s: %s\n", prefix, make_printable(line));
}

void log_line(const char *format, ...)
{
    struct timespec now;
    struct tm utc;
    char stamp[48];
    va_list arguments;

    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    snprintf(stamp + length, sizeof stamp - length, ".%03ldZ", now.tv_nsec / 1000000);

    va_start(arguments, format);
    write_line(stamp, format, arguments);
    va_end(arguments);
}

void complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(program_invocation_short_name, format, arguments);
    va_end(arguments);
}

void die(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(program_invocation_short_name, format, arguments);
    va_end(arguments);
    /* exit() would take libraries apart under a worker thread, and wait for it on a dead disk. */
    fflush(stdout);
    _exit(status);
}
