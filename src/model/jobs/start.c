#include "model/jobs/start.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/jobs/array.h"
#include "model/jobs/job.h"
#include "model/jobs/preempt.h"
#include "model/placement/fit.h"
#include "model/placement/occupy.h"
#include "model/resources/chunks.h"

static bool is_whole(const struct fit_request *request, const struct fit *fit)
{
    const Needs *needs = request->needs;
    int64_t *placed = NEW_ARRAY(int64_t, needs->n_chunks);
    bool whole = true;

    EACH_PIECE (piece, fit) {
        struct piece part = part_on(needs, piece->chunk, piece->node);

        whole &= piece->count > 0 && piece->count <= MAX_PARTS && piece->ncpus == part.ncpus &&
                 piece->mem_bytes == part.mem_bytes &&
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
        if (all && !is_preemptible_by(victim->queue, false, job->queue)) {
            all = is_preemptible_by(victim->queue, take_if_above_soft_limit(&limit_check, victim),
                                    job->queue);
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

static bool has_room(struct state *state, const JobRecord *job, const struct fit *fit,
                     const Choice *choice)
{
    bool enough = true;
    int64_t slots[SLOT_COUNT];

    suppose(state, job, fit, choice, 1);
    EACH_PIECE (piece, fit) {
        const Chunk *chunk = job->needs->chunks[piece->chunk];

        node_room(piece->node, state->node_slots, slots);
        enough &= slots[NCPUS] >= 0 && (slots[MEM] >= 0 || piece->mem_bytes == 0);
        for (size_t i = 0; i < chunk->n_amounts; i++)
            if (chunk->amounts[i]->consumable && chunk->amounts[i]->number > 0)
                enough &= slots[chunk->amounts[i]->slot] >= 0;
    }
    for (size_t i = 0; i < job->needs->n_amounts; i++)
        if (job->needs->amounts[i]->consumable && job->needs->amounts[i]->number > 0)
            enough &= cluster_room(state).of[job->needs->amounts[i]->slot] >= 0;
    suppose(state, job, fit, choice, -1);
    return enough;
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
        has_room(state, record_of(job), &fit, start->choice);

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
    if (!still_holds(state, job, start))
        return refuse(STATUS__BUSY, "the job does not fit there, or a limit is reached");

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
    job_move(state, job, JOB_STATE__RUNNING);
    tell_of_start(state, record);
    return done();
}
