/* log.h - lines for a person, on stderr. Control characters in them are shown as '?', so nothing
 * that a user typed can forge a line or drive a terminal. */
#pragma once

#include <stdlib.h>

/* A daemon's log line, with the time. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/* "PROGRAM: message" */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* Complains, and exits with `status`. */
__attribute__((noreturn, format(printf, 2, 3))) void die(int status, const char *format, ...);

/* The status of a daemon that must not be restarted until an admin has acted. */
enum {
    EXIT_NEEDS_ADMIN = 78
};
