/* admit.h - which queue takes a job, or why none does. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* Follows routes from the queue that the job names. On success the job names an execution queue,
 * and its request is compiled for that. */
struct outcome admit_job(const struct state *state, const Caller *caller, JobRecord *job);

/* For a job that stays in its queue, and has changed what it asks for. */
struct outcome admit_again(const struct state *state, JobRecord *job);

/* Refuses a job that is one too many, and warns of one that a limit would keep waiting. */
struct outcome check_limits(const struct state *state, JobRecord *record,
                            const struct queue *queue);
