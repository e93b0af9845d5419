/* format1_srun.h - a step in a job that has a node of release 0.1.0, or whose cluster keeps to
 * format
 * 1. srun itself calls each node by way of the leader, and tells it of the step in variables. */
#pragma once

#include "dialect/slurm/options.h"
#include "muster.h"
#include "wire/wire.h"

/* Returns the exit status. */
int run_format1_step(struct muster *muster, const struct options *options, const char *id,
                     StepSpec *spec);
