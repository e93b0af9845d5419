/* submit.h - hand a job to the heads as Slurm's commands would. */
#pragma once

#include "dialect/slurm/job_spec.h"

/* Or a manager. False if the heads cannot be asked. */
bool is_operator(struct muster *muster);

/* Whether the caller may give a job that priority. The heads would only lower one that is too high,
 * as PBS users expect, where Slurm refuses. */
bool may_prioritize(struct muster *muster, int64_t priority, struct error *error);

/* It may change the job. */
enum muster_status slurm_submit(struct muster *muster, struct slurm_job *job,
                                struct muster_program program, const struct submitter *submitter);
