/* devices.h - which of a node's CPUs and GPUs an attempt gets. `attempts` are the agent's. */
#pragma once

#include "agent/spool.h"

/* `found` is NULL if the node's GPUs are only numbers. Fails if one has gone that the leader has
 * counted on. */
bool assign_devices(const struct tree *attempts, const Launch *launch, const Gpus *found,
                    const Launch *local, Terms *terms);

/* For an attempt that resumes, whose CPUs another may have by now. */
void reassign_cpus(const struct tree *attempts, Terms *terms);

/* As the resource gpu_type has them. The caller frees it. */
char *gpu_types_in(const Gpus *found);

/* How many lie next to each socket. The caller frees it. */
int64_t *gpus_at_sockets(const Gpus *found, const Launch *local, int64_t sockets, size_t *count);
