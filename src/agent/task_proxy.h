/* task_proxy.h - takes calls to tasks from the leader, from other hosts and from the node's own
 * relay, and passes them to their shepherds. It keeps nothing that a restart would lose. */
#pragma once

#include "agent/agent.h"
#include "net/shortcuts.h"

/* Runs until the daemon ends. Returns what the node's relay needs of it. */
const struct own_tasks *task_proxy_start(struct uplink *uplink, struct agent *agent);
