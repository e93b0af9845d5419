/* format1.h - release 0.1.0 knows no tasks, and its nodes no dialects. There a Slurm job is a PBS
 * job whose starter is muster-slurm, and what the starter must know is in its environment. */
#pragma once

#include "dialect/slurm/job_spec.h"

#define FORMAT1_STARTER "muster-slurm"

/* Adds the variables that have the starter and srun send the spec's warning signal. */
void add_format1_warning(struct words *to, const struct muster_job_spec *spec);

/* For a cluster whose upgrade is not finished. It changes the job. */
enum muster_status submit_in_format1(struct muster *muster, struct slurm_job *job,
                                     struct muster_program program,
                                     const struct submitter *submitter);
