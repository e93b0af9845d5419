/* node_summary.h - the nodes' free room in one block, and which nodes are alike.
 *
 * A pass looks at every node several times. Reading ten thousand of them from all over memory takes
 * milliseconds, and reading this takes microseconds. It is made anew after a node has changed. */
#pragma once

#include "model/state/state.h"

struct overview {
    bool is_current;
    int64_t *cells; /* as in a struct room */
    bool *repeats;  /* the node differs from the one before it only in its name and its jobs */
};

const struct overview *overview_of(const struct state *state);
void overview_free(struct overview *overview);

/* Call when what the node's jobs hold has changed. */
void overview_note_use(const struct state *state, const struct node *node);
