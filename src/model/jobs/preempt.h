/* preempt.h - which jobs may be preempted for which, how, and how they come back. */
#pragma once

#include "model/placement/room.h"
#include "model/policy/limit_check.h"

/* Whether the queue's jobs may be preempted whatever the soft limits say. */
bool queue_is_preemptible(const struct queue *queue);

/* Whether a job is in a state to be preempted now. */
bool can_preempt_now(const struct job *job);

/* What preempting the job frees: everything if it is requeued, and its CPUs if it is suspended. */
enum holding preemption_frees(const struct job *job);

/* Whether the victim may be preempted for a job that is within its soft limits; and whether their
 * QOS alone allow that. */
bool is_preemptible_by(const struct job *victim, bool above_soft_limit, const struct job *job);
bool is_preemptible_by_qos(const struct job *victim, const struct job *job);

/* Whether a running job is above a soft limit. If so, the check stops counting it. So only as many
 * of a party's jobs are preemptible as bring the party back within the limit. */
bool take_if_above_soft_limit(struct limit_check *limit_check, const struct job *job);

/* Suspends the victim, or has it stopped to be requeued. `job` is not launched until it has. */
void preempt(struct state *state, struct job *victim, JobRecord *job);

/* Call when a victim that was preempted for job `id` has ended. */
void victim_is_gone(struct state *state, uint64_t victim, uint64_t id);

/* Whether a suspended job's nodes are up, and have its CPUs free in that room, or with NULL now. */
bool resume_fits(const struct job *job, const struct room *room);
struct outcome resume_job(struct state *state, const ResumeJob *request);

/* The first that a suspended job would run into if it resumed now, or NULL. */
const struct reservation *reservation_against_resuming(const struct state *state,
                                                       const struct job *job, int64_t now_ms);
