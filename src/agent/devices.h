/* devices.h - which of the node's CPUs and GPUs each attempt has. The heads only count them. */
#pragma once

#include "agent/spool.h"

/* Each fills in `terms`, from what the other attempts in the tree leave free. The second keeps the
 * CPUs that the attempt had before it was suspended, unless others have them now. */
void assign_devices(const struct tree *attempts, const Launch *launch, Terms *terms);
void reassign_cpus(const struct tree *attempts, Terms *terms);
