/* task_proxy.h - carries what only passes through the agent: users' calls to shepherds and readers.
 */
#pragma once

#include "net/uplink.h"

/* Runs until the daemon ends. */
void task_proxy_start(struct uplink *uplink);
