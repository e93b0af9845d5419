/* allocation.h - a job that has no script, and lasts while srun or salloc holds it. */
#pragma once

#include <sys/types.h>

#include "dialect/slurm/layout.h"
#include "dialect/slurm/options.h"
#include "muster.h"

struct allocation {
    char *job;
    pid_t keeper; /* the process that tells its node that we are still there */
    int release;  /* a pipe to that */
    int steps;
};

/* Waits for the job to start, and sets its variables in this process. Exits if it never does. */
struct allocation allocate_job(struct muster *muster, const struct options *options,
                               const char *name);

/* The job ends with that status. */
void release_job(struct muster *muster, struct allocation *allocation, int exit_status);

/* The CPUs that a running job has on each node. Sets *name to its id, for the caller to free. */
struct layout cpus_of_job(struct muster *muster, const char *job, char **name);
