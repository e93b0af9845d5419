/* porter.h - carries what only passes through the agent: users' calls to shepherds and readers, and
 * the shepherds' figures to the leader. */
#pragma once

#include "net/uplink.h"

/* Runs until the daemon ends. */
void porter_start(struct uplink *uplink);
