/* relay.h - carries this host's users' requests to whichever head leads.
 *
 * It stamps each with the user whom the kernel names, keeps it until it is answered, and sends it
 * again to every new leader. Meanwhile it tells the user what it is waiting for.
 * Each user has only so much under way, so that none can keep the leader from the others. */
#pragma once

#include "net/shortcuts.h"

/* Serves the host's socket until the daemon ends. `own` is NULL but on a node. */
bool relay_start(struct uplink *uplink, const struct own_tasks *own, struct error *error);
