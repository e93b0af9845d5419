/* job_tables.h - the fields that squeue, scontrol and sacct show of a job. */
#pragma once

#include "dialect/slurm/field.h"
#include "muster_jobs.h"

/* Their row is a struct muster_job. The second is for add_record(), and the third for JSON. */
extern const struct field squeue_fields[], job_record[], job_members[];

struct sacct_row {
    struct muster_job job; /* first, so that the row can be taken for it */
    bool is_step;          /* a script is its job's one step */
};

/* The line of a job's script, which has its share of the first node. */
struct sacct_row batch_step_of(const struct muster_job *job);

extern const struct field sacct_fields[], sacct_members[];
