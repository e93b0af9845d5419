#include "model/policy/queue.h"

/* The number of `chosen` among "this|that". */
static int choice_number(const char *choices, const char *chosen)
{
    int number = 0;

    for (const char *c = choices; *c && !starts_with(c, chosen); c++)
        number += *c == '|';
    return number;
}

enum node_order queue_node_order(const struct state *state, const struct queue *queue)
{
    return (enum node_order)choice_number(NODE_ORDERS, POLICY_TEXT(state, queue, node_order));
}

enum job_order queue_job_order(const struct state *state, const struct queue *queue)
{
    return (enum job_order)choice_number(JOB_ORDERS, POLICY_TEXT(state, queue, job_order));
}

bool queue_routes(const struct queue *queue)
{
    return same(queue->record->type, "Route");
}

bool queue_is_elastic(const struct queue *queue)
{
    return *queue->record->provision;
}

const struct queue *queue_partition(const struct queue *queue)
{
    return queue->node_count > 0 || queue_is_elastic(queue) ? queue : NULL;
}

const struct queue *stopped_queue_of(const struct state *state, const struct job *job)
{
    const char *name = job->record->first_queue;
    const struct queue *first = *name ? state_queue(state, name) : NULL;

    if (!job->queue->record->started)
        return job->queue;
    return first && !first->record->started ? first : NULL;
}
