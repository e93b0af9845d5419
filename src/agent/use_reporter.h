/* use_reporter.h - tell the leader what the node's attempts have used: often while they are new,
 * and then seldom. */
#pragma once

#include "net/uplink.h"

/* Returns an owned message. */
typedef Uses *gather_fn(void *context);

/* Runs until the daemon ends. */
void reporter_start(struct uplink *uplink, gather_fn *gather, void *context);
