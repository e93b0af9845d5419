/* step_spec.h - the step that srun's options describe. */
#pragma once

#include "dialect/slurm/options.h"
#include "wire/wire.h"

/* Returns an owned spec, and notes its findings in the options. `programs` has one for each of
 * their components. A job that `is_new` is made for this step, by the same options. */
StepSpec *read_step(const struct options *options, char **const *programs,
                    const struct submitter *submitter, bool is_new);

/* The nodes of --distribution=arbitrary, one for each task, or none. */
struct words given_task_nodes(const struct options *options, const struct submitter *submitter);
