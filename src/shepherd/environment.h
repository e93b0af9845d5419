/* environment.h - the variables that a job's processes start with. */
#pragma once

#include "node/owner.h"
#include "shepherd/job_context.h"

/* Replaces this process's. `task` is NULL for the job's script, and `number` counts from 1. */
void set_environment(const struct job_context *context, const struct login *login,
                     const TaskProgram *task, int64_t number);

/* After that, for a launcher. Its srun may have been outside the job, or in a PBS script. */
void describe_slurm_step(const struct job_context *context);
