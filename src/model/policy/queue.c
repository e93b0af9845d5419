#include "model/policy/queue.h"

enum node_order queue_node_order(const struct state *state, const struct queue *queue)
{
    return CHOSEN(node_order, POLICY_TEXT(state, queue, node_order));
}

enum job_order queue_job_order(const struct state *state, const struct queue *queue)
{
    return CHOSEN(job_order, POLICY_TEXT(state, queue, job_order));
}

bool queue_routes(const struct queue *queue)
{
    return CHOSEN(queue_type, queue->record->type) == ROUTING_QUEUE;
}

bool queue_is_elastic(const struct queue *queue)
{
    return *queue->record->provision;
}

const struct queue *stopped_queue_of(const struct state *state, const struct job *job)
{
    const char *name = record_of(job)->first_queue;
    const struct queue *first = *name ? state_queue(state, name) : NULL;

    if (!job->queue->record->started)
        return job->queue;
    return first && !first->record->started ? first : NULL;
}

bool any_queue_is_multifactor(const struct state *state)
{
    TREE_EACH (const struct queue, queue, &state->queues)
        if (queue_job_order(state, queue) == MULTIFACTOR)
            return true;
    return false;
}
