/* queue.h - what a queue's settings come to, with what it takes from the server. */
#pragma once

#include "model/policy/choices.h"
#include "model/state/state.h"

/* A field of the queue's policy, or if that is not set of the server's. */
#define POLICY_TEXT(state, queue, field)                                                           \
    ((*(queue)->record->policy->field ? (queue)->record->policy : (state)->server->policy)->field)
#define POLICY_NUMBER(state, queue, field)                                                         \
    (((queue)->record->policy->field ? (queue)->record->policy : (state)->server->policy)->field)

enum node_order queue_node_order(const struct state *state, const struct queue *queue);
enum job_order queue_job_order(const struct state *state, const struct queue *queue);

bool queue_routes(const struct queue *queue);
bool queue_is_elastic(const struct queue *queue);

/* The job's queue or its first, if that is not started. Else NULL. */
const struct queue *stopped_queue_of(const struct state *state, const struct job *job);

bool any_queue_is_multifactor(const struct state *state);
