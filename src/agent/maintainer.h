/* maintainer.h - running the node's own programs for maintenance and for a reboot. */
#pragma once

#include "agent/agent.h"
#include "agent/health.h"

/* `health` is NULL if the node has no health check. */
void maintainer_start(struct host *host, struct agent *agent, struct health *health);
