/* fit_near.h - keeping a job's nodes close on the network. */
#pragma once

#include "model/placement/fit.h"

/* As fit_job(), and succeeds if that does. Of nodes that are no less plain than those which that
 * would take, a job of several gets the lowest switch that can hold it, and the fewest leaves under
 * that. A job of one goes, among equal nodes, to the leaf with the least room.
 *
 * With `most_leaves`, it takes any nodes to keep within those, and fails if it cannot. */
bool fit_near(struct fit *fit, const struct fit_request *request, struct room *room,
              size_t most_leaves);
