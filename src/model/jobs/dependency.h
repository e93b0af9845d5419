/* dependency.h - jobs that wait for other jobs, or for a time. */
#pragma once

#include "model/state/state.h"

/* Indexes what a HELD or WAITING job waits for, or with -1 takes it out. */
void depend_index(struct state *state, struct job *job, int64_t times);
struct tree waits_new(void);

/* For a job whose dependencies are new: settles those on jobs that are past the point. */
void depend_catch_up(struct state *state, uint64_t id);

/* Whether any job depends on the event's jobs. */
bool depend_is_awaited(const struct state *state, const struct job_event *job_event);

/* Settles the dependencies on the event's jobs, as far as the slice allows. Returns false if some
 * are left, and the event then says where to go on. */
bool dependencies_settle(struct state *state, struct job_event *job_event);

/* Turns each aftercorr of an element that is not in the state yet into an afterok. */
void depend_find_counterparts(const struct state *state, JobRecord *element);

/* The first returns when the next job's start time comes, or NEVER. The second queues the jobs
 * whose time has come. */
int64_t start_time_due_ms(const struct state *state);
void wake_jobs(struct state *state, int max_jobs);
