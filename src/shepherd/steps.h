/* steps.h - a job's steps, as the shepherd of its first node owns them: their numbers, their
 * shares, their use and their ends. */
#pragma once

#include "shepherd/job_context.h"

struct job_steps *steps_new(const char *spool_record, const struct job_context *context);
void steps_close(struct job_steps *steps);

/* Whether the job could ever hold it. */
bool steps_admit(struct job_steps *steps, const StepSpec *spec, struct error *error);

/* For one that has been admitted. It lasts until step_end(). */
struct job_step *step_new(const StepSpec *spec);

/* Returns NULL while it must wait for room. */
const StepLaunch *step_grant(struct job_steps *steps, struct job_step *step);

/* Both are -1 unless it has been granted, and counts as a step. */
int64_t step_number(const struct job_step *step);
int step_progress_file(const struct job_step *step);

/* With the exit status of its root. */
void step_end(struct job_steps *steps, struct job_step *step, int64_t exit_status);

/* Those that end from now on have been ended with their job. */
void steps_wind_up(struct job_steps *steps, StepRecord__End why);

/* Adds those that run to an owned answer. */
void steps_list(const struct job_steps *steps, TaskAnswer *answer);

/* Call it often. It notes in the spool what the heads have yet to hear. */
void steps_save(struct job_steps *steps);
