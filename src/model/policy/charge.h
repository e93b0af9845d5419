/* charge.h - what an attempt costs, and the sums that outlast its job's history. */
#pragma once

#include "model/accounts/fair_share.h"

/* As it would be settled if the job started there now. With no fit it is for the least that the
 * job can take. */
Tariff tariff_for(const struct state *state, const JobRecord *job, const struct queue *queue,
                  const struct fit *fit);

struct cost {
    int64_t seconds[BUDGET_UNITS]; /* that of BILLING_HOURS is the charge */
};

struct cost cost_of(const Tariff *tariff, int64_t walltime_s);

/* Adds an attempt that is over and still has its nodes to the sums, and if it is to be paid for,
 * to what its job has cost and its budgets have spent. Returns its charge. */
int64_t charge_attempt(struct state *state, struct job *job, const Ending *ending);

/* A warning if the job's walltime is less than its queue charges for. */
struct outcome warn_of_charge(const struct state *state, const JobRecord *job,
                              const struct queue *queue);

/* The key of a ChargeRecord is its shelf, the start of its hour, and a hash of its names. */
int64_t charge_hour_ms(const struct key *key);
