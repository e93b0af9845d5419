/* step_placement.h - which of its job's CPUs a step of srun gets. */
#pragma once

#include "dialect/slurm/layout.h"
#include "dialect/slurm/options.h"

/* Returns its tasks on each node, and sets *step to its number. Unless it may overlap, it waits for
 * CPUs that no other step has, and has them until this process ends. Exits if it cannot fit.
 * A job that `is_new` was made for this step, by the same options. */
struct layout place_step(const struct options *options, const struct layout *cpus, bool is_new,
                         int64_t *step);
