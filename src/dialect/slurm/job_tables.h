/* job_tables.h - the fields that squeue, sacct and scontrol show of a job. */
#pragma once

#include "dialect/slurm/columns.h"
#include "muster_jobs.h"

/* Their row is a struct muster_job. */
extern const struct field squeue_fields[];

struct sacct_row {
    struct muster_job job; /* first, so that the row can be taken for it */
    bool is_step;          /* a script is its job's one step */
};

extern const struct field sacct_fields[];

/* Adds what `scontrol show job` prints, with `line_break` between its lines. */
void describe_job(struct text *to, const struct muster_job *job, const char *line_break);
