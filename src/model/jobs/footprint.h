/* footprint.h - what queued jobs ask of which nodes, whoever owns them and however long they run.
 * Jobs that agree in it share one, so where one of them finds no room the others need not look. */
#pragma once

#include "model/state/state.h"

struct footprint {
    struct bytes key;
    uint64_t serial; /* differs from head to head */
    size_t shapes;   /* that have it */
    struct tree_link link;
};

/* Finds or makes the job's. A new one has no shapes. */
struct footprint *footprint_of(struct state *state, const JobRecord *job);

/* Counts one shape less, and frees it after the last. */
void footprint_release(struct state *state, struct footprint *footprint);
