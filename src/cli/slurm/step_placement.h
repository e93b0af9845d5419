/* step_placement.h - which of its job's CPUs a step of srun gets. */
#pragma once

#include "dialect/slurm/layout.h"
#include "dialect/slurm/options.h"

struct step {
    int64_t number;
    struct layout tasks; /* on each node */
    char ***programs;    /* the same */
};

/* `programs` has one for each component of the options. Unless the step may overlap, this waits for
 * CPUs that no other step has, and has them until this process ends. Exits if it cannot fit.
 * A job that `is_new` was made for this step, by the same options. */
struct step place_step(const struct options *options, char **const *programs,
                       const struct muster_job *job, bool is_new);
void step_free(struct step *step);
