/* slots.h - counts of all the consumable resources together. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each consumable resource has a slot. Those of nodes are given out from the bottom and those of
 * the cluster from the top, so that a node's room needs only the first few. */
enum {
    NCPUS,
    MEM,
    NGPUS,
    FIRST_SITE_SLOT,
    SLOT_COUNT = 64,
    MAX_GPU_TYPES = 8, /* on one node */
};

struct resources {
    int64_t of[SLOT_COUNT];
};

/* total += times * part. A negative `times` takes away. */
void resources_add(struct resources *total, const struct resources *part, int64_t times);
