/* datetime.h - PBS's way to write a time: [[[[CC]YY]MM]DD]hhmm[.SS], in the local zone. */
#pragma once

#include <time.h>

#include "base/error.h"

/* What is left out is taken so that the time is the next such after `now`. */
bool parse_datetime(const char *text, time_t now, time_t *result, struct error *error);
