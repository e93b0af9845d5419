/* job_options.h - the options of sbatch, srun and salloc. */
#pragma once

#include "dialect/slurm/options.h"

extern const struct option_table job_option_table;

/* A later component of a heterogeneous job has only its size to itself. This moves its other
 * options to the first, and notes those that disagree. */
void share_options(struct options *first);
