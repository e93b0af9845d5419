/* demand.c - how many nodes an elastic queue should order: its waiting jobs are packed onto those
 * that it has or awaits, and then onto as few new ones as it takes. */
#include "base/alloc.h"
#include "model/cluster/lease.h"
#include "model/state/job_state.h"
#include "sched/pass.h"

struct packing {
    struct possible_nodes possible;
    struct room room;
    struct limit_check limit_check;
    bool *used; /* for each of the possible nodes */
    int64_t work;
};

static bool will_serve(const struct node *node)
{
    return node->in_service ||
           (node->record->lease && node->record->lease->phase < LEASE__PHASE__IN_USE);
}

static bool pack(struct packing *packing, const struct job *job)
{
    const struct state *state = packing->limit_check.state;
    struct fit_request request = fit_request_of(state, record_of(job), job->queue);
    struct fit fit = {0};

    request.order = ORDER_NAME;
    request.in_principle = true;
    packing->work +=
        WORK_PER_STEP + (int64_t)(packing->room.count * record_of(job)->needs->n_chunks);

    bool packed = !stopped_queue_of(state, job) &&
                  limits_allow(&packing->limit_check, LIMIT__RULE__RUN, job, NULL, NULL) &&
                  fit_job(&fit, &request, &packing->room);

    if (packed) {
        room_adjust(&packing->room, record_of(job)->needs, &fit, HOLDS_ALL, -1);
        limit_check_add(&packing->limit_check, job, NULL, 1);
        EACH_PIECE (piece, &fit)
            packing->used[piece->node->index] = true;
    }
    fit_free(&fit);
    return packed;
}

static bool pack_all(struct packing *packing, const struct job *job)
{
    int64_t left = job_startable(record_of(job));

    while (left > 0 && packing->work < SLICE_WORK && pack(packing, job))
        left--;
    return left == 0;
}

static void pack_lane(struct packing *packing, const struct lane *lane)
{
    for (const struct place *place = tree_first(&lane->places); place && packing->work < SLICE_WORK;
         place = tree_after(&lane->places, place))
        for (const struct job *job = place->shape->first; job && pack_all(packing, job);)
            job = tree_after(&place->shape->jobs, job);
}

struct demand demand_of(const struct state *state, const struct queue *queue)
{
    struct demand demand = {0, NEW_ARRAY(bool, tree_count(&state->nodes))};

    if (!state->server->scheduling || queue->jobs[JOB_STATE__QUEUED] == 0)
        return demand;

    struct packing packing = {possible_nodes_new(state, queue, INT64_MAX),
                              .limit_check = limit_check_new(state)};
    const struct possible_nodes *possible = &packing.possible;

    packing.room = room_when_empty(state, possible->nodes, possible->count);
    packing.room.cluster = cluster_room(state);
    packing.used = NEW_ARRAY(bool, possible->count);
    for (size_t i = 0; i < possible->present; i++) {
        int64_t *slots = room_on(&packing.room, possible->nodes[i]);

        node_room(state, possible->nodes[i], slots);
        slots[NCPUS] *= will_serve(possible->nodes[i]);
    }
    TREE_EACH (const struct lane, lane, &state->lanes)
        if (lane->queue == queue)
            pack_lane(&packing, lane);
    for (size_t i = 0; i < possible->count; i++) {
        if (i < possible->present)
            demand.needed[state_node(state, possible->nodes[i]->name)->index] = packing.used[i];
        else
            demand.new_nodes += packing.used[i];
    }
    limit_check_free(&packing.limit_check);
    room_free(&packing.room);
    possible_nodes_free(&packing.possible);
    free(packing.used);
    return demand;
}
