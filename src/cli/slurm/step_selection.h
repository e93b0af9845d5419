/* step_selection.h - the steps that a command's ids pick. */
#pragma once

#include "cli/slurm/selection.h"
#include "dialect/slurm/job_tables.h"

enum {
    ANY_STEP = -1,
    BATCH_STEP = -2,
};

/* What follows the dot of "7.0". */
int64_t step_in(const char *id);

/* Whether the list, which may be NULL for all, has the line's step, or its job with no step. */
bool passes_step(const char *ids, const struct sacct_row *line);

typedef void step_line_fn(void *context, const struct sacct_row *line);

/* The job's steps that the heads have heard of, or those that its first node runs now; its script
 * comes first. They have a handle of their own, so they may be called while jobs are listed. */
void visit_recorded_steps(const struct muster_job *job, step_line_fn *visit, void *context);
void visit_running_steps(const struct muster_job *job, step_line_fn *visit, void *context);

/* Of all the jobs that the selection picks, whose own `visit` is not used. Returns how many. */
size_t select_running_steps(struct muster *muster, struct selection selection, step_line_fn *visit,
                            void *context);
