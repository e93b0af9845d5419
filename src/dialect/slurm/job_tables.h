/* job_tables.h - the fields that squeue, scontrol and sacct show of a job. */
#pragma once

#include "dialect/slurm/field.h"
#include "muster_jobs.h"

/* Their row is a struct muster_job. The second is for add_record(), and the third for JSON. */
extern const struct field squeue_fields[], job_record[], job_members[];

/* A job's line, or a step's. Then the job has the step's size, times and use. */
struct sacct_row {
    struct muster_job job; /* first, so that the row can be taken for it */
    bool is_step;
    const struct muster_job_step *step; /* NULL for the job's script */
};

/* The line of a job's script, which has its share of the first node. */
struct sacct_row batch_step_of(const struct muster_job *job);
struct sacct_row row_of_step(const struct muster_job *job, const struct muster_job_step *step);

extern const struct field sacct_fields[], sacct_members[];

/* For the same rows: squeue --steps, and scontrol show step. */
extern const struct field step_fields[], step_record[];

/* step_fields.c: these take the rows of jobs too. */
field_fn field_step_id, field_step_name, field_step_nodes, field_step_tasks, field_step_state;
