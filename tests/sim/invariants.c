/* invariants.c - what must hold of the heads after every step, and when all is over. */
#include <inttypes.h>

#include "model/accounts/tally.h"
#include "model/jobs/array.h"
#include "model/jobs/comment.h"
#include "model/jobs/job.h"
#include "model/jobs/pending_queue.h"
#include "model/policy/choices.h"
#include "model/resources/needs.h"
#include "model/state/format.h"
#include "model/state/record_cache.h"
#include "sched/sched.h"
#include "sim/sim.h"

enum {
    MAX_LOG_INDEX = 8192,
    MAX_TERM = 1024
};

static uint64_t digest_at[MAX_LOG_INDEX];
static const struct box *leader_in[MAX_TERM];

/* Only a job that is on its way out may share its room with another. */
static void recount_node(const struct state *state, const struct node *node)
{
    int64_t ncpus = 0, staying_ncpus = 0, mem_bytes = 0;

    TREE_EACH (const struct job, job, &state->holding) {
        for (size_t i = 0; i < record_of(job)->attempt->n_shares; i++) {
            const Share *share = record_of(job)->attempt->shares[i];
            int64_t count = same(share->node, node->name) ? share->count : 0;

            ncpus += job_holds_cpus(record_of(job)) ? count * share->ncpus : 0;
            staying_ncpus += record_of(job)->state == JOB_STATE__RUNNING ? count * share->ncpus : 0;
            mem_bytes += count * share->mem_bytes;
        }
    }
    if (ncpus != node->used.of[NCPUS] || mem_bytes != node->used.of[MEM] ||
        staying_ncpus > node->capacity.of[NCPUS])
        violation("%s is oversubscribed, or miscounted", node->name);
}

static void recount_queue(const struct state *state, const struct queue *queue)
{
    const struct tally *all = tree_find(&queue->tallies, &(const char *){ALL_PARTIES});
    int64_t counts[LIVE_STATES] = {0};
    int64_t weights[LIVE_STATES] = {0};
    int64_t ncpus = 0;

    TREE_EACH (const struct job, job, &state->jobs) {
        counts[record_of(job)->state] += job->queue == queue;
        weights[record_of(job)->state] += job->queue == queue ? job_weight(record_of(job)) : 0;
        ncpus += job->queue == queue && job_holds_cpus(record_of(job))
                     ? needs_ncpus(record_of(job)->needs, &job->fit)
                     : 0;
    }
    if (memcmp(counts, queue->jobs, sizeof counts) != 0 ||
        (all && (memcmp(weights, all->jobs, sizeof counts) != 0 || all->held.of[NCPUS] != ncpus)))
        violation("the counters of %s differ from a recount", queue->name);
    if (same(queue->name, LIMITED_QUEUE) && counts[JOB_STATE__RUNNING] > MOST_RUNNING)
        violation("%s runs more jobs than its limit", queue->name);
}

static void recount(const struct state *state)
{
    int64_t counts[LIVE_STATES] = {0};
    size_t in_shapes = 0, in_lanes = 0, places = 0;

    TREE_EACH (const struct job, job, &state->jobs)
        counts[record_of(job)->state]++;
    TREE_EACH (const struct shape, shape, &state->shapes) {
        in_shapes += tree_count(&shape->jobs);
        struct rank rank = shape->first->rank;

        if (shape->order == MULTIFACTOR) /* its factors are those of some moment */
            rank.priority = shape->in_lane.rank.priority;
        if (shape->first != tree_first(&shape->jobs) || by_rank(&rank, &shape->in_lane) != 0)
            violation("a shape stands in the wrong place");
    }
    TREE_EACH (const struct lane, lane, &state->lanes) {
        in_lanes += tree_count(&lane->jobs);
        places += tree_count(&lane->places);
    }
    if (memcmp(counts, state->job_counts, sizeof counts) != 0 ||
        (int64_t)in_shapes != counts[JOB_STATE__QUEUED] || in_lanes != in_shapes ||
        places != tree_count(&state->shapes) || places != tree_count(&state->shortest) ||
        (int64_t)tree_count(&state->suspended) != counts[JOB_STATE__SUSPENDED] ||
        (int64_t)tree_count(&state->holding) !=
            counts[JOB_STATE__RUNNING] + counts[JOB_STATE__EXITING] + counts[JOB_STATE__SUSPENDED])
        violation("an index or a counter differs from a recount");
    TREE_EACH (const struct queue, queue, &state->queues)
        recount_queue(state, queue);
    TREE_EACH (const struct node, node, &state->nodes)
        recount_node(state, node);
}

void check_head(struct box *box)
{
    struct replica_status status = replica_status(box->head->replica);

    if (status.applied_index >= MAX_LOG_INDEX || status.term >= MAX_TERM)
        violation("the log or the term runs away");
    if (box->head->leading) {
        if (leader_in[status.term] && leader_in[status.term] != box)
            violation("term %" PRIu64 " has two leaders", status.term);
        leader_in[status.term] = box;
    }
    /* Only applying changes the state, as a changed digest would show. */
    if (!is_corrupt(box) && !status.differs) {
        if (digest_at[status.applied_index] && digest_at[status.applied_index] != status.digest)
            violation("the states differ at entry %" PRIu64, status.applied_index);
        digest_at[status.applied_index] = status.digest;
    }
    if (box->head->state->is_half_configured)
        cover("turns that ended within a file of settings");
    if (status.applied_index == box->checked_index)
        return;
    box->checked_index = status.applied_index;
    recount(box->head->state);
    check_exclusive_jobs(box->head->state);
    check_accounts(box->head->state);
    check_closures(box->head->state);
    check_policy_is_whole(box->head->state);
    if (box->head->leading)
        check_acknowledged_jobs(box);
    /* A change that is not saved then sets this head apart. */
    box->head->state->record_cache->least = box->head->leading ? 4 : 0;
    record_cache_trim(box->head->state);
}

static bool has_leases(const struct state *state)
{
    for (size_t i = 0; i < tree_count(&state->nodes); i++)
        if (state->roster[i]->record->lease)
            return true;
    return false;
}

bool has_settled(void)
{
    const struct box *leader = leading_box();

    if (unanswered_requests() > 0 || !cluster_is_whole() ||
        tree_count(&leader->head->state->jobs) > 0 || has_leases(leader->head->state) ||
        is_any_node_in_maintenance(leader->head->state))
        return false;
    EACH_HEAD (box)
        if (box->checked_index != leader->checked_index || is_corrupt(box) != is_corrupt(leader))
            return false;
    return format_hashes_no_wording(leader->head->state);
}

void trace_unfinished_jobs(void)
{
    const struct box *leader = leading_box();

    if (!leader)
        return;

    struct explainer *explainer = explainer_new(leader->head->state, head_now_ms(leader->head));

    TREE_EACH (const struct job, job, &leader->head->state->jobs) {
        bool waits = record_of(job)->state == JOB_STATE__SUSPENDED || job->shape;
        struct text comment = {0};

        job_comment(&comment, leader->head->state, record_of(job),
                    waits ? explain_wait(explainer, job).why : "");
        trace("job %" PRIu64 " of %s is left: %s", job->id, job->queue->name, comment.data);
    }
}
