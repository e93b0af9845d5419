/* error.h - how failures travel: a function returns false or NULL, and says why in a struct error
 * that its caller supplies. The text is one line for a person: the cause, then the cure. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

/* Fills in `error` and returns false. The arguments may quote the error's previous text. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)

__attribute__((format(printf, 2, 3))) void error_set(struct error *error, const char *format, ...);
