/* submission.h - hand a job to the heads. Both exit if it is refused. */
#pragma once

#include "dialect/slurm/job_spec.h"

/* `failure` begins the message of a refusal. */
void submit_job(struct muster *muster, struct slurm_job *job, struct muster_program program,
                const char *failure);

/* For --test-only. Returns the exit status. */
int test_job(struct muster *muster, const struct slurm_job *job);

/* With --verbose, those that are set. */
void print_options(const struct options *options);
