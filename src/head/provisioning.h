/* provisioning.h - the leader's side of elastic queues: order the nodes that waiting jobs need,
 * make the calls to the provider that the leases are due, and give idle nodes back. */
#pragma once

#include "head/head.h"

struct provisioning *provisioning_new(struct head *head);
void provisioning_reset(struct provisioning *provisioning);
void provisioning_note_change(struct provisioning *provisioning);
