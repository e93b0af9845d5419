/* demand.c - how many nodes an elastic queue should order: its waiting jobs are packed onto those
 * that it has or awaits, and then onto as few new ones as it takes. */
#include "base/alloc.h"
#include "model/cluster/lease.h"
#include "model/jobs/array.h"
#include "model/state/job_state.h"
#include "model/state/record_cache.h"
#include "sched/pass.h"

struct packing {
    struct prospect prospect;
    struct room room;
    struct ledger ledger;
    bool *used; /* for each node of the prospect */
    int64_t work;
};

static bool will_serve(const struct node *node)
{
    return node->in_service ||
           (node->record->lease && node->record->lease->phase < LEASE__PHASE__IN_USE);
}

static bool pack(struct packing *packing, const struct job *job)
{
    const struct state *state = packing->ledger.state;
    struct ask ask = ask_of(state, job->record, job->queue);
    struct fit fit = {0};

    ask.order = ORDER_NAME;
    ask.in_principle = true;
    packing->work += WORK_PER_STEP + (int64_t)(packing->room.count * job->record->n_chunks);

    bool packed = !stopped_queue_of(state, job) &&
                  ledger_allows(&packing->ledger, LIMIT__RULE__RUN, job, NULL, NULL) &&
                  fit_job(&fit, &ask, &packing->room);

    if (packed) {
        room_adjust(&packing->room, job->record, &fit, HOLDS_ALL, -1);
        ledger_add(&packing->ledger, job, NULL, 1);
        EACH_PIECE (piece, &fit)
            packing->used[piece->node->index] = true;
    }
    fit_free(&fit);
    return packed;
}

static bool pack_all(struct packing *packing, const struct job *job)
{
    int64_t left = job_startable(job->record);

    while (left > 0 && packing->work < SLICE_WORK && pack(packing, job))
        left--;
    return left == 0;
}

static void pack_lane(struct packing *packing, const struct lane *lane)
{
    for (const struct place *place = tree_first(&lane->places); place && packing->work < SLICE_WORK;
         place = tree_after(&lane->places, place))
        for (const struct job *job = place->shape->first;
             job && pack_all(packing, at_hand(packing->ledger.state, job));)
            job = tree_after(&place->shape->jobs, job);
}

struct demand demand_of(const struct state *state, const struct queue *queue)
{
    struct demand demand = {0, NEW_ARRAY(bool, tree_count(&state->nodes))};

    if (!state->server->scheduling || queue->jobs[JOB_STATE__QUEUED] == 0)
        return demand;

    struct packing packing = {prospect_new(state, queue, INT64_MAX), .ledger = ledger_new(state)};
    const struct prospect *prospect = &packing.prospect;

    packing.room = room_when_empty(state, prospect->nodes, prospect->count);
    packing.room.cluster = cluster_room(state);
    packing.used = NEW_ARRAY(bool, prospect->count);
    for (size_t i = 0; i < prospect->present; i++) {
        int64_t *slots = room_on(&packing.room, prospect->nodes[i]);

        node_room(prospect->nodes[i], packing.room.width, slots);
        slots[NCPUS] *= will_serve(prospect->nodes[i]);
    }
    TREE_EACH (const struct lane, lane, &state->lanes)
        if (lane->queue == queue)
            pack_lane(&packing, lane);
    for (size_t i = 0; i < prospect->count; i++) {
        if (i < prospect->present)
            demand.needed[state_node(state, prospect->nodes[i]->name)->index] = packing.used[i];
        else
            demand.new_nodes += packing.used[i];
    }
    ledger_free(&packing.ledger);
    room_free(&packing.room);
    prospect_free(&packing.prospect);
    free(packing.used);
    return demand;
}
