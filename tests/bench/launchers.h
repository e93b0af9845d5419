/* launchers.h - steps on simulated nodes.
 *
 * The agents, their links and the tree of calls are the real ones. What stands in for a node's
 * shepherd and launcher starts no process, and reports that its tasks have exited with 0. */
#pragma once

#include "fleet/fleet.h"

/* Has the node listen for steps, on a loopback address of its own in 127.`network`.0.0/16. */
void take_steps(struct fleet_node *node, unsigned network);
