/* branches.h - how a launcher divides the nodes beneath it. */
#pragma once

#include "wire/wire.h"

enum {
    MAX_BRANCHES = 32
};

/* Gives `start` the call that starts each branch, which is borrowed. Each has an equal part of the
 * launch's shares, and runs on the first of those. The launcher's own share, if any, is left out.
 */
typedef void branch_fn(void *context, const TaskCall *call);
void divide_into_branches(const StepLaunch *launch, bool has_own_share, branch_fn *start,
                          void *context);

/* A branch's launch has the names of its nodes in one piece, which those who only pass it on copy
 * quickly. This fills in `nodes` with a new array, whose names lie in that piece. */
void find_node_names(StepLaunch *launch);
