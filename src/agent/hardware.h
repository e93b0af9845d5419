/* hardware.h - what this host has to give to jobs. */
#pragma once

#include "net/host.h"

/* Returns an owned machine with no GPUs but those that are configured, and fills in what the agent
 * adds to each launch. `cgroup` is as for cgroup_claim(). */
Machine *describe_machine(const struct host *host, const char *cgroup, Launch *local,
                          struct error *error);

/* The size of the file system that holds jobs' TMPDIR. */
int64_t tmp_disk_bytes(const Launch *local);
