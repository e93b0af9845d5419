/* allocation.h - a job that has no script, and lasts while srun or salloc holds it. */
#pragma once

#include <sys/types.h>

#include "dialect/slurm/layout.h"
#include "dialect/slurm/options.h"
#include "muster.h"

struct allocation {
    struct muster_job *job; /* as it was when it started */
    pid_t keeper;           /* the process that tells its node that we are still there */
    int release;            /* a pipe to that */
    int steps;
};

/* Waits for the job to start, and sets its variables in this process. Exits if it never does. */
struct allocation allocate_job(struct muster *muster, const struct options *options,
                               const char *name);

/* The job ends with that status. */
void release_job(struct muster *muster, struct allocation *allocation, int exit_status);

/* Returns a copy of the job with that Slurm id, for muster_free_job(), and sets its variables in
 * this process. Exits unless it is running. */
struct muster_job *enter_job(struct muster *muster, const char *id);

/* Those of the job that this command may be running in are not another's. */
void forget_job_variables(void);
