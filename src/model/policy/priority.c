#include "model/policy/priority.h"

#include <sys/param.h>

#include "model/accounts/fair_tree.h"
#include "model/accounts/qos.h"
#include "model/resources/chunks.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

/* Ranking one takes about a microsecond, so this keeps that to a hundredth of the leader's time. */
enum {
    RANKED_PER_MS = 10
};

const char *const factor_names[] = {"age", "fairshare", "size", "queue", "qos"};

int64_t turn_ms_of(const JobRecord *job)
{
    return job->turn_ms ? job->turn_ms : MAX(job->submitted_ms, job->resubmitted_ms);
}

static int64_t factor_of_queue(const struct queue *queue)
{
    return MAX(queue->record->priority_factor, 1);
}

void ranking_renew(const struct state *state, int64_t now_ms)
{
    struct ranking *ranking = state->ranking;

    if (ranking->due_ms && (ranking->unranked > 0 || now_ms < ranking->due_ms))
        return;
    ranking->as_of_ms = now_ms;
    ranking->due_ms =
        now_ms + (int64_t)(fair_tree_rank(state, now_ms) + ranking->shape_count) / RANKED_PER_MS;
    ranking->unranked = ranking->shape_count;
    ranking->top_queue_factor = ranking->top_qos_priority = 0;
    TREE_EACH (const struct queue, queue, &state->queues)
        ranking->top_queue_factor = MAX(ranking->top_queue_factor, factor_of_queue(queue));
    TREE_EACH (const struct qos, qos, &state->qos)
        ranking->top_qos_priority = MAX(ranking->top_qos_priority, qos->record->priority);
}

/* A job does not age while it is held, or waits for another job or for its time. */
struct priority_basis priority_basis_of(const struct job *job)
{
    const JobRecord *record = record_of(job);

    return (struct priority_basis){
        job->parties, needs_ncpus(record->needs, NULL), least_nodes(record->needs),
        record->spec->nice ? record->spec->nice : -record->spec->priority,
        record->turn_ms ? record->turn_ms : MAX(turn_ms_of(record), record->eligible_ms)};
}

static double part_of(int64_t part, int64_t whole)
{
    return whole > 0 ? MIN(MAX((double)part / (double)whole, 0), 1) : 0;
}

static double size_factor(const struct state *state, const struct priority_basis *basis)
{
    int64_t nodes = (int64_t)tree_count(&state->nodes), ncpus = state->capacity.ncpus;

    if (state->server->favors_small)
        return (part_of(nodes - basis->nodes, nodes) + part_of(ncpus - basis->ncpus, ncpus)) / 2;
    return (part_of(basis->nodes, nodes) + part_of(basis->ncpus, ncpus)) / 2;
}

struct priority priority_of(const struct state *state, struct priority_basis basis)
{
    const ServerRecord *server = state->server;
    const struct ranking *ranking = state->ranking;
    struct priority priority = {
        {[AGE_FACTOR] = part_of(ranking->as_of_ms - basis.aging_since_ms, 1000 * server->max_age_s),
         [FAIR_SHARE_FACTOR] = basis.parties->association->standing.factor,
         [SIZE_FACTOR] = size_factor(state, &basis),
         [QUEUE_FACTOR] = part_of(factor_of_queue(basis.parties->queue), ranking->top_queue_factor),
         [QOS_FACTOR] = part_of(basis.parties->qos->record->priority, ranking->top_qos_priority)},
        {server->age_weight, server->fair_share_weight, server->size_weight, server->queue_weight,
         server->qos_weight}};
    double total = -(double)basis.nice;

    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        total += priority.factors[factor] * (double)priority.weights[factor];
    priority.total = (int64_t)MAX(total, 1);
    return priority;
}
