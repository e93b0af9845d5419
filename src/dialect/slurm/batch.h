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
 * `command_line`, which is job_options() of sbatch. `name` is for a job that is given none. */
bool batch_job_read(struct batch_job *batch, const char *script, const struct options *command_line,
                    const struct submitter *submitter, const char *name, struct error *error);

/* Whether an #SBATCH line comes before the script's first command. */
bool has_sbatch_lines(const char *script);

/* Fails unless the script begins with "#!". */
bool check_batch_script(const char *script, struct error *error);
