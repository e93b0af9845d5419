/* likeness.h - which queued jobs the scheduler may treat as one.
 *
 * Both keys are made from whole messages, so a new field counts until it is left out here.
 * Forgetting one then costs speed, and never lets a job block another that could run. */
#pragma once

#include "model/state/state.h"

/* The Needs that queued jobs have in one queue, whoever owns them and however long they run. Where
 * one of its jobs finds no room, the others need not look. */
struct footprint {
    struct bytes key;
    uint64_t serial;          /* differs from head to head */
    size_t shapes;            /* that have it */
    size_t particular_shapes; /* of those */
    struct tree_link link;
};

/* Finds or makes the job's. A new one has no shapes. */
struct footprint *footprint_of(struct state *state, const JobRecord *job);

/* Counts one shape less, and frees the footprint after the last. */
void footprint_release(struct state *state, struct footprint *footprint);

/* Adds all that jobs of one footprint must agree in to be of one shape. */
void add_shape_key(struct text *key, const JobRecord *job, bool with_priority);
