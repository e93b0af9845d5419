/* hardware.h - what this node has to offer. */
#pragma once

#include "net/host.h"

/* Figures in the configuration stand in place of those detected. The caller owns the result.
 * Fills in the fields of `local` that the agent adds to each launch. */
Machine *describe_machine(const struct host *host, Launch *local, struct error *error);

/* The size of the file system that holds jobs' TMPDIR. */
int64_t tmp_disk_bytes(void);
