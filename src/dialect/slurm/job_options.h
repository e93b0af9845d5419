/* job_options.h - the options of sbatch, srun and salloc. */
#pragma once

#include "dialect/slurm/options.h"

extern const struct option_table job_option_table;
