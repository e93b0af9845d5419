/* job_account.h - which account and QOS a job gets, and whether its queue takes those. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* An operator who changes another's job may book it anywhere. */
struct outcome assign_account(const struct state *state, const Caller *caller, JobRecord *job);

struct outcome check_queue_takes_account(const struct state *state, const struct queue *queue,
                                         const JobRecord *job);

/* For a job whose needs have just been compiled: gives it the queue's QOS, and if it has asked for
 * no walltime, no more than it may have. */
void follow_accounts(const struct state *state, const struct queue *queue, JobRecord *job);
