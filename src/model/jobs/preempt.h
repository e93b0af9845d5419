/* preempt.h - preemption: which jobs yield to which, how, and how they come back. */
#pragma once

#include "model/placement/room.h"
#include "model/policy/limit_check.h"

/* Whether the queue's jobs yield whatever the limits say. */
bool queue_is_preemptible(const struct queue *queue);

/* Whether a job is in a state to be preempted now. */
bool can_preempt_now(const struct job *job);

/* What it gives up if it is: all if it is requeued, and its CPUs if it is suspended. */
enum holding preemption_frees(const struct job *job);

/* Whether a job of queue `from` yields to one of queue `to` that is within its soft limits. */
bool is_preemptible_by(const struct queue *from, bool above_soft_limit, const struct queue *to);

/* Whether a running job is above a soft limit. If so, it is taken out of the ledger, so that of a
 * party's jobs only as many are as bring it back within the limit. */
bool take_if_above_soft_limit(struct limit_check *limit_check, const struct job *job);

/* Suspends the victim, or has it stopped to be requeued. `job` is not launched until it has. */
void preempt(struct state *state, struct job *victim, JobRecord *job);

/* Call when an attempt that was to yield to job `id` is over. */
void victim_is_gone(struct state *state, uint64_t victim, uint64_t id);

/* Whether a suspended job's nodes are up, and have its CPUs free in that room, or with NULL now. */
bool resume_fits(const struct job *job, const struct room *room);
struct outcome resume_job(struct state *state, const ResumeJob *request);
