/* job_spec.h - the job that the options of sbatch, srun or salloc describe. */
#pragma once

#include "dialect/slurm/options.h"
#include "muster_jobs.h"

/* Starts out zeroed, and must be freed even if reading it fails. It also points into the options.
 */
struct slurm_job {
    struct muster_job_spec spec;
    struct muster_amount *resources, *node_resources; /* the spec's, to add to */
    struct words strings;                             /* that the spec points at */
    bool is_in_format1;                               /* it had to be submitted as format1.h says */
};

void slurm_job_free(struct slurm_job *job);

/* Reads all that the three commands have in common. `name` is for a job that is given none. */
bool slurm_job_read(struct slurm_job *job, const struct options *options,
                    const struct submitter *submitter, const char *name, struct error *error);

/* Takes over the string, and returns it. */
const char *slurm_job_keep(struct slurm_job *job, char *string);

/* These copy their strings. */
void slurm_job_add_resource(struct slurm_job *job, const char *name, const char *amount);
void slurm_job_add_node_resource(struct slurm_job *job, const char *name, const char *amount);

/* tasks.c: the part of slurm_job_read() that is about nodes, tasks, memory and GPUs. */
bool read_tasks(struct slurm_job *job, const struct options *options, struct error *error);
