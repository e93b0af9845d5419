/* charge.h - what a job costs, and the sums that outlast its history. */
#pragma once

#include "model/state/state.h"

/* In core-seconds, by the queue's charge_policy, charge_min_walltime and charge_rate. */
int64_t charge_for(const struct state *state, const struct queue *queue, int64_t ncpus,
                   int64_t walltime_s);

/* For an attempt that is over and still has its nodes: a job's last, whose ending is the job's own
 * by now, or one that its owner has rerun. */
void charge_attempt(struct state *state, struct job *job, const Ending *ending);

/* A warning if the job's walltime is less than its queue charges for. */
struct outcome warn_of_charge(const struct state *state, const JobRecord *job,
                              const struct queue *queue);

/* The key of a ChargeRecord is its shelf, the start of its hour, and a hash of its names. */
int64_t charge_hour_ms(const struct key *key);
