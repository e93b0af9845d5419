/* ranks.h - which of a step's nodes each of its tasks runs on. */
#pragma once

#include "wire/wire.h"

enum {
    MAX_STEP_TASKS = 1 << 22
};

struct ranks {
    uint32_t *nodes; /* of each, for the caller to free */
    uint32_t count;
};

struct ranks ranks_of(const StepLaunch *launch, int64_t plane);

/* Adds "0,2-9" for the numbers below `count` that pass. Returns how many do. */
typedef bool rank_test(const void *context, uint32_t rank);
size_t print_ranks(struct text *to, uint32_t count, rank_test *passes, const void *context);
