#include "model/jobs/start.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/array.h"
#include "model/jobs/deadline.h"
#include "model/jobs/job.h"
#include "model/jobs/preempt.h"
#include "model/placement/fit.h"
#include "model/placement/fit_tasks.h"
#include "model/placement/occupy.h"
#include "model/placement/sockets.h"
#include "model/placement/typed_gpus.h"
#include "model/policy/charge.h"
#include "model/reservations/reserved_room.h"
#include "model/resources/chunks.h"
#include "model/state/format.h"

static bool is_whole(const struct fit_request *request, const struct fit *fit)
{
    const Needs *needs = request->needs;

    if (needs->unit == UNIT__NODE_OF_TASKS)
        return fit_has_all_tasks(request, fit);

    int64_t *placed = NEW_ARRAY(int64_t, needs->n_chunks);
    bool whole = true;

    EACH_PIECE (piece, fit) {
        struct piece part = part_on(needs, piece->chunk, piece->node);

        whole &= piece->count > 0 && piece->count <= MAX_PARTS && piece->ncpus == part.ncpus &&
                 piece->mem_bytes == part.mem_bytes && !piece->extra_gpus &&
                 !node_mismatch(request, piece->chunk, piece->node).hindrance;
        placed[piece->chunk] += whole ? piece->count : 0;
    }
    for (size_t i = 0; i < needs->n_chunks; i++)
        whole &= placed[i] >= needs->chunks[i]->count &&
                 placed[i] <= MAX(needs->chunks[i]->count, needs->max_units);
    free(placed);
    return whole;
}

static bool victims_are_preemptible(const struct state *state, const struct job *job,
                                    const struct fit *fit, const Choice *choice)
{
    struct limit_check limit_check = limit_check_new(state);
    bool all =
        choice->n_victims == 0 || limits_allow(&limit_check, LIMIT__RULE__RUN_SOFT, job, fit, NULL);

    for (size_t i = 0; all && i < choice->n_victims; i++) {
        const struct job *victim = state_job(state, choice->victims[i]);

        all = victim && can_preempt_now(victim) && (i == 0 || victim->id > choice->victims[i - 1]);
        if (all && !is_preemptible_by(victim, false, job)) {
            all = is_preemptible_by(victim, take_if_above_soft_limit(&limit_check, victim), job);
            limit_check_add(&limit_check, victim, &victim->fit, 1);
        }
    }
    limit_check_free(&limit_check);
    return all;
}

/* Counts the job as started and its victims as gone, or with -1 undoes that. */
static void suppose(struct state *state, const JobRecord *job, const struct fit *fit,
                    const Choice *choice, int64_t times)
{
    count_as_used(state, job->needs, fit, HOLDS_ALL, times);
    for (size_t i = 0; i < choice->n_victims; i++) {
        const struct job *victim = state_job(state, choice->victims[i]);

        count_as_used(state, record_of(victim)->needs, &victim->fit, preemption_frees(victim),
                      -times);
    }
}

/* Whether the node, with the piece counted, is not short of anything that the piece holds. */
static bool is_within_node(const struct state *state, const Needs *needs, const struct piece *piece)
{
    const Chunk *chunk = needs->chunks[piece->chunk];
    int64_t slots[MAX_ROOM_WIDTH];

    node_room(state, piece->node, slots);
    for (size_t i = 0; i < chunk->n_amounts; i++)
        if (chunk->amounts[i]->consumable && chunk->amounts[i]->number > 0 &&
            slots[chunk->amounts[i]->slot] < 0)
            return false;
    typed_gpus_count(needs, piece, slots + state->node_slots, 1);
    return slots[NCPUS] >= 0 && (slots[MEM] >= 0 || piece->mem_bytes == 0) &&
           (slots[NGPUS] >= 0 || piece->extra_gpus == 0) &&
           typed_gpus_fit(state, chunk,
                          needs->exclusive && needs->tasks ? 0 : piece_gpus(needs, piece),
                          piece->node, slots);
}

static bool has_room(struct state *state, const JobRecord *job, const struct fit *fit,
                     const Choice *choice)
{
    bool enough = true;

    suppose(state, job, fit, choice, 1);
    EACH_PIECE (piece, fit)
        enough &= is_within_node(state, job->needs, piece);
    for (size_t i = 0; i < job->needs->n_amounts; i++)
        if (job->needs->amounts[i]->consumable && job->needs->amounts[i]->number > 0)
            enough &= cluster_room(state).of[job->needs->amounts[i]->slot] >= 0;
    suppose(state, job, fit, choice, -1);
    return enough;
}

static struct span span_of_start(const struct state *state, const JobRecord *job,
                                 const StartJob *start)
{
    return span_of(state, job, state->server->now_ms,
                   start->walltime_s ? start->walltime_s : job->walltime_s);
}

static bool respects_closures(const struct state *state, const JobRecord *job,
                              const struct fit *fit, const StartJob *start)
{
    if (start->walltime_s &&
        !(job->spec->min_walltime_s && start->walltime_s >= job->spec->min_walltime_s &&
          start->walltime_s <= (job->walltime_s ? job->walltime_s : MAX_DURATION_S)))
        return false;
    if (!has_closures(state, job))
        return true;

    struct room room = room_now(state);

    for (size_t i = 0; i < start->choice->n_victims; i++) {
        const struct job *victim = state_job(state, start->choice->victims[i]);

        room_adjust(&room, record_of(victim)->needs, &victim->fit, preemption_frees(victim), 1);
    }
    close_room(&room, state, job, span_of_start(state, job, start));

    bool respects = take_fit(&room, job, fit);

    room_free(&room);
    return respects;
}

static bool still_holds(struct state *state, const struct job *job, const StartJob *start)
{
    struct fit_request request = fit_request_of(state, record_of(job), job->queue);
    struct limit_check limit_check = limit_check_new(state);
    struct fit fit;
    bool holds =
        fit_from_shares(state, record_of(job)->needs, start->shares, start->n_shares, &fit) &&
        start->choice && is_whole(&request, &fit) &&
        limits_allow(&limit_check, LIMIT__RULE__RUN, job, &fit, NULL) &&
        victims_are_preemptible(state, job, &fit, start->choice) &&
        has_room(state, record_of(job), &fit, start->choice) &&
        respects_closures(state, record_of(job), &fit, start) &&
        (start->choice->n_victims || has_whole_sockets(state, record_of(job)->needs, &fit));

    fit_free(&fit);
    limit_check_free(&limit_check);
    return holds;
}

struct outcome start_job(struct state *state, const StartJob *start)
{
    struct job *job = state_job(state, start->job_id);

    if (!job || record_of(job)->state != JOB_STATE__QUEUED)
        return refuse(STATUS__UNKNOWN_JOB, "the job is not queued");
    if (!state->server->scheduling || stopped_queue_of(state, job))
        return refuse(STATUS__BUSY, "scheduling has been stopped");

    struct outcome lateness = check_deadline(state, record_of(job));

    if (refused(&lateness))
        return lateness;
    if (!still_holds(state, job, start))
        return refuse(STATUS__BUSY, "the job does not fit there, or a limit is reached");

    begin_attempt(state, job, start);
    return done();
}

static Tariff *settle_tariff(const struct state *state, const struct job *job,
                             const StartJob *start)
{
    struct fit fit;

    fit_from_shares(state, record_of(job)->needs, start->shares, start->n_shares, &fit);

    Tariff tariff = tariff_for(state, record_of(job), job->queue, &fit);

    fit_free(&fit);
    return wire_copy(&tariff);
}

void begin_attempt(struct state *state, struct job *job, const StartJob *start)
{
    if (record_of(job)->array)
        job = array_make_element(state, job);

    JobRecord *record = record_of(job);

    for (size_t i = 0; i < start->choice->n_victims; i++)
        preempt(state, state_job(state, start->choice->victims[i]), record);
    for (size_t i = 0; i < start->n_shares; i++)
        APPEND(record->attempt->shares, record->attempt->n_shares, wire_copy(start->shares[i]));
    record->attempt->number++;
    record->attempt->started_ms = state->server->now_ms;
    record->attempt->choice = wire_copy(start->choice);
    deadline_limit_walltime(state, record);
    cut_walltime(state, record, span_of_start(state, record, start));
    if (format_has(state, 2))
        record->attempt->tariff = settle_tariff(state, job, start);
    job_move(state, job, JOB_STATE__RUNNING);
    tell_of_start(state, record);
}

StartJob *start_of_fit(const struct job *job, const struct fit *fit, Choice *choice)
{
    StartJob *start = WIRE_NEW(start_job);

    start->job_id = job->id;
    start->choice = choice;
    EACH_PIECE (piece, fit) {
        Share *share = WIRE_NEW(share);

        wire_set(&share->node, piece->node->name);
        share->chunk = (uint32_t)piece->chunk;
        share->count = piece->count;
        share->ncpus = piece->ncpus;
        share->mem_bytes = piece->mem_bytes;
        share->tasks = piece->tasks;
        share->extra_gpus = piece->extra_gpus;
        APPEND(start->shares, start->n_shares, share);
    }
    return start;
}
