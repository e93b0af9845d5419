/* filter_source.h - a submit filter's Lua as an attribute's value, which is one line with no
 * quotes. A byte that would not do there is written as % and two hexadecimal digits. */
#pragma once

#include "base/text.h"

#define FILTER_CPU_MS 250
#define FILTER_MEMORY_MB 64
#define OUT_OF_TIME "it ran for over 250 ms"

/* The caller frees the first's result. */
char *filter_source_encode(struct bytes lua);
void filter_source_decode(struct text *lua, const char *value);
