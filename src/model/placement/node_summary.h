/* node_summary.h - the nodes' free room in one block, and which nodes are alike.
 *
 * A pass looks at every node several times. Reading ten thousand of them from all over memory takes
 * milliseconds, and reading this takes microseconds. It is made anew after a node has changed. */
#pragma once

#include "model/placement/topology.h"
#include "model/state/state.h"

struct node_summary {
    bool is_current;
    int64_t *cells; /* as in a struct room */
    struct topology topology;
    bool *repeats; /* the node differs from the one before it only in its name and its jobs */
};

const struct node_summary *node_summary_of(const struct state *state);
void node_summary_free(struct node_summary *node_summary);

/* Call when what the node's jobs hold has changed. */
void node_summary_note_use(const struct state *state, const struct node *node);

/* Call when the node's record has changed. Its likeness is a hash of the whole record, less what
 * only names the node, so a new field tells nodes apart until it is left out there. */
void note_likeness(struct node *node);
