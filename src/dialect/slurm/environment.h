/* environment.h - the variables that a job or a step is given by whoever submits it. */
#pragma once

#include "dialect/slurm/options.h"

/* Whether NAME=VALUE tells of a job, and so must not be passed on from that job to a new one. */
bool is_job_variable(const char *variable);

/* Adds what --export lets through. A step gets all of its job's variables too, and a new job none.
 */
void add_exported_variables(struct words *to, const struct options *options,
                            const struct submitter *submitter, bool for_step);

/* Adds SLURM_SUBMIT_HOST and SLURM_SUBMIT_DIR. */
void add_submit_variables(struct words *to, const struct submitter *submitter);
