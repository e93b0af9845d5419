/* index_range.h - sets of array indices, as ascending ranges of which none lies within another's
 * span. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

enum {
    INDEX_BITS = 22,
    MAX_INDEX = (1 << INDEX_BITS) - 1,
    MAX_RANGES = 10000,
};

struct ranges {
    Range *const *all;
    size_t count;
};

#define RANGES(array, field) ((struct ranges){(array)->field, (array)->n_##field})

/* Reads "1-1000:2" or "1,3,10-20" into an owned Array that has only its indices. */
Array *ranges_parse(const char *text, struct error *error);
void ranges_print(struct text *to, struct ranges ranges);

int64_t ranges_count(struct ranges ranges);
bool ranges_have(struct ranges ranges, int64_t index);

/* How many indices come before one that is there, and the reverse. */
int64_t ranges_position(struct ranges ranges, int64_t index);
int64_t ranges_at(struct ranges ranges, int64_t position);

/* The least index that is not under `least`, or -1. */
int64_t ranges_from(struct ranges ranges, int64_t least);

/* Takes the indices from `first` to `last` out of those that are pending. Returns how many. */
int64_t take_pending(Array *array, int64_t first, int64_t last);

/* The position of the first range that ends at `least` or later, or else their count. */
size_t ranges_reaching(struct ranges ranges, int64_t least);
