/* batch.h - what sbatch makes of a script. */
#pragma once

#include "dialect/slurm/job_spec.h"

/* Starts out zeroed, and must be freed even if reading it fails. */
struct batch_job {
    struct slurm_job job;
    struct options options; /* from all sources together */
    struct words directives;
    struct words environment;
};

void batch_job_free(struct batch_job *batch);

/* The script's #SBATCH lines give way to the submitter's SBATCH_ variables, and those to the
 * `command_line`, whose findings it adds to. `name` is for a job that is given none. Returns
 * whether there is no mistake. */
bool batch_job_read(struct batch_job *batch, const char *script, const struct options *command_line,
                    const struct submitter *submitter, const char *name);

/* A pattern such as "%x-%j.out", as the job's output_path. The job keeps it. */
const char *output_path(struct slurm_job *job, const char *user, const char *pattern);

/* Whether an #SBATCH line comes before the script's first command. */
bool has_sbatch_lines(const char *script);

/* Fails unless the script begins with "#!". */
bool check_batch_script(const char *script, struct error *error);

/* Adds SLURM_ARRAY_TASK_COUNT and its kin. */
void add_array_variables(struct words *to, const char *indices);
