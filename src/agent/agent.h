/* agent.h - the node's side of reconciling: tell each new leader what we have, and make what we
 * have match each plan. */
#pragma once

#include "agent/spool.h"
#include "net/uplink.h"

/* Runs until the daemon ends. Takes over `machine`, and fills in its boot. `local` is
 * as for spool_open(). */
struct agent *agent_start(struct uplink *uplink, Machine *machine, const Launch *local,
                          struct error *error);

/* Tells the leader what the node's health check complains of, or with "" that it passes. */
void agent_set_sickness(struct agent *agent, const char *sickness);

/* They must last until the next call. A count that is configured comes first, and past what has
 * been found, GPUs are only numbers. */
void agent_set_gpus(struct agent *agent, const Gpus *found);

/* `maintain` hears of each order once in the agent's life, and then reports how it has gone.
 * `failure` is NULL for a success. */
typedef void order_fn(void *context, const MaintenanceOrder *order);
void agent_take_orders(struct agent *agent, order_fn *maintain, void *context);
void agent_report_order(struct agent *agent, uint64_t number, const char *failure);

/* For a node that may have been left unfit by an earlier agent's jobs. */
void agent_probe(struct agent *agent);

/* Call these before the loop runs. The address must last. */
void agent_set_tmp_disk(struct agent *agent, int64_t bytes);
void agent_set_address(struct agent *agent, const char *address);

/* Of struct attempt, by job and number. */
const struct tree *agent_attempts(const struct agent *agent);

/* From now on the leader is told of the attempt's steps. */
void agent_follow_steps(struct agent *agent, struct attempt *attempt);
