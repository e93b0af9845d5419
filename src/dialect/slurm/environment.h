/* environment.h - the variables that a job or a step is given by whoever submits it. */
#pragma once

#include "dialect/slurm/options.h"

/* Whether NAME=VALUE tells of a job, and so must not be passed on from that job to a new one. */
bool is_job_variable(const char *variable);

/* Adds what --export lets through, and returns whether that is all. A step gets all of its job's
 * variables too, and a new job none. */
bool add_exported_variables(struct words *to, const struct options *options,
                            const struct submitter *submitter, bool for_step);

/* Adds those that tell a job where it was submitted, and with what options. */
void add_submit_variables(struct words *to, const struct options *options,
                          const struct submitter *submitter);

/* Those of the submitter's that --propagate lets through. The caller frees it. */
char *propagated_ulimits(const struct options *options, const struct submitter *submitter);
