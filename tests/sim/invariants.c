/* invariants.c - what must hold of the heads after every step, and when all is over. */
#include <inttypes.h>

#include "model/fit.h"
#include "model/job.h"
#include "model/line.h"
#include "sim/sim.h"

enum {
    MAX_INDEX = 8192,
    MAX_TERM = 1024
};

static uint64_t digest_at[MAX_INDEX];
static const struct box *leader_in[MAX_TERM];

static void recount_node(const struct state *state, const struct node *node)
{
    struct resources used = {0};

    TREE_EACH (const struct job, job, &state->running)
        for (size_t i = 0; i < job->record->n_shares; i++)
            if (same(job->record->shares[i]->node, node->name))
                resources_add(&used,
                              chunk_needs(job->record->chunks[job->record->shares[i]->chunk]),
                              job->record->shares[i]->count);
    EACH_RESOURCE (r)
        if (used.of[r] != node->used.of[r] || node_room(node).of[r] < 0)
            violation("%s is oversubscribed, or miscounted", node->name);
}

static void recount(const struct state *state)
{
    const struct queue *queue = tree_first(&state->queues);
    int64_t counts[LIVE_STATES] = {0};
    size_t in_line = 0;

    TREE_EACH (const struct job, job, &state->jobs)
        counts[job->record->state]++;
    TREE_EACH (const struct shape, shape, &state->line) {
        struct rank rank = job_rank(tree_first(&shape->jobs));

        in_line += tree_count(&shape->jobs);
        if (by_rank(&rank, &shape->rank) != 0)
            violation("a shape stands in the wrong place");
    }
    if (memcmp(counts, state->job_counts, sizeof counts) != 0 ||
        (queue && memcmp(counts, queue->jobs, sizeof counts) != 0) ||
        (int64_t)in_line != counts[JOB_STATE__QUEUED] ||
        tree_count(&state->line) != tree_count(&state->shapes) ||
        (int64_t)tree_count(&state->running) !=
            counts[JOB_STATE__RUNNING] + counts[JOB_STATE__EXITING])
        violation("an index or a counter differs from a recount");
    TREE_EACH (const struct node, node, &state->nodes)
        recount_node(state, node);
}

void check_head(struct box *box)
{
    struct replica_status status = replica_status(box->head->replica);

    if (status.applied_index >= MAX_INDEX || status.term >= MAX_TERM)
        violation("the log or the term runs away");
    if (box->head->leading) {
        if (leader_in[status.term] && leader_in[status.term] != box)
            violation("term %" PRIu64 " has two leaders", status.term);
        leader_in[status.term] = box;
    }
    /* Only applying changes the state, as a changed digest would show. */
    if (digest_at[status.applied_index] && digest_at[status.applied_index] != status.digest)
        violation("the states differ at entry %" PRIu64, status.applied_index);
    digest_at[status.applied_index] = status.digest;
    if (status.applied_index == box->checked_index)
        return;
    box->checked_index = status.applied_index;
    recount(box->head->state);
    if (box->head->leading)
        check_acknowledged_jobs(box);
}

bool has_settled(void)
{
    const struct box *leader = leading_box();

    if (unanswered_requests() > 0 || !cluster_is_whole() ||
        tree_count(&leader->head->state->jobs) > 0)
        return false;
    EACH_HEAD (box)
        if (box->checked_index != leader->checked_index)
            return false;
    return true;
}
