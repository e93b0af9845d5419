/* patching.h - a maintenance of all nodes in a replay, where each node's program takes a set time.
 */
#pragma once

#include "model/state/state.h"

struct patching {
    int64_t start_ms, takes_ms;
    int64_t at_most;  /* 0 for no maintenance */
    int64_t ended_ms; /* 0 until then */
};

int64_t patching_due_ms(const struct patching *patching, const struct state *state); /* or NEVER */

/* Does all that is due, as the leader and the agents would. Returns whether there was any. */
bool patch_nodes(struct patching *patching, struct state *state, const Caller *manager,
                 int64_t now_ms);
