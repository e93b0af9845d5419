/* charge.h - what a job costs, and the sums that outlast its history. */
#pragma once

#include "model/state.h"

/* In core-seconds, by the queue's charge_policy, charge_min_walltime and charge_rate. */
int64_t charge_for(const struct state *state, const struct queue *queue, int64_t ncpus,
                   int64_t walltime_s);

/* For a job that has its ending, and is about to finish. That happens once to a job, so it is
 * charged once: for its last attempt. */
void charge_job(struct state *state, struct job *job);

/* A warning if the job's walltime is less than its queue charges for. */
struct outcome warn_of_charge(const struct state *state, const JobRecord *job,
                              const struct queue *queue);

/* The key of a ChargeRecord is its shelf, the start of its hour, and a hash of its names. */
int64_t charge_hour_ms(const struct key *key);
