#include "model/attempt.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/cluster.h"
#include "model/fit.h"
#include "model/job.h"

/* The negative statuses that PBS users know. */
enum {
    STATUS_UNSTARTED = -1,
    STATUS_LOST = -4,
    STATUS_WALLTIME = -29,
};

enum {
    MAX_REASON_BYTES = 500
};

static bool covers_chunks(const JobRecord *job, const StartJob *start)
{
    int64_t *placed = NEW_ARRAY(int64_t, job->n_chunks);
    bool covers = true;

    for (size_t i = 0; covers && i < start->n_shares; i++) {
        const Share *share = start->shares[i];

        covers = share->chunk < job->n_chunks && share->count > 0;
        if (covers)
            placed[share->chunk] += share->count;
    }
    for (size_t i = 0; covers && i < job->n_chunks; i++)
        covers = placed[i] == job->chunks[i]->count;
    free(placed);
    return covers;
}

/* Shares may repeat a node, so each is counted against its node while the next is checked. */
static bool shares_fit(struct state *state, const JobRecord *job, const StartJob *start)
{
    size_t counted = 0;

    for (; counted < start->n_shares; counted++) {
        const Share *share = start->shares[counted];
        struct resources part = chunk_needs(job->chunks[share->chunk]);
        struct node *node = state_node(state, share->node);

        if (!node || !node_in_service(node) || !node_serves(node, job->owner) ||
            resources_fit(node_room(node), part) < share->count)
            break;
        resources_add(&node->used, part, share->count);
    }
    for (size_t i = 0; i < counted; i++) {
        const Share *share = start->shares[i];

        resources_add(&state_node(state, share->node)->used, chunk_needs(job->chunks[share->chunk]),
                      -share->count);
    }
    return counted == start->n_shares;
}

struct outcome attempt_start(struct state *state, const StartJob *start)
{
    struct job *job = state_job(state, start->job_id);

    if (!job || job->record->state != JOB_STATE__QUEUED)
        return refuse(STATUS__UNKNOWN_JOB, "the job is not queued");
    if (!state->server->scheduling || !job->queue->record->started)
        return refuse(STATUS__BUSY, "scheduling has been stopped");
    if (!covers_chunks(job->record, start) || !shares_fit(state, job->record, start))
        return refuse(STATUS__BUSY, "the job does not fit there");

    JobRecord *record = job->record;

    for (size_t i = 0; i < start->n_shares; i++)
        APPEND(record->shares, record->n_shares, wire_copy(start->shares[i]));
    record->attempt++;
    record->started_ms = state->server->now_ms;
    record->backfilled_past = start->backfilled_past;
    job_move(state, job, JOB_STATE__RUNNING);
    return done();
}

static void finish(struct state *state, struct job *job, const Ending *ending)
{
    static const int64_t statuses[] = {
        [ENDING__CAUSE__WALLTIME] = STATUS_WALLTIME,
        [ENDING__CAUSE__UNSTARTED] = STATUS_UNSTARTED,
        [ENDING__CAUSE__LOST] = STATUS_LOST,
    };
    Ending *kept = wire_copy(ending);

    if (kept->cause != ENDING__CAUSE__EXITED)
        kept->exit_status = statuses[kept->cause];
    job->record->ending = kept;
    job_move(state, job, JOB_STATE__FINISHED);
}

static void requeue(struct state *state, struct job *job, const char *reason)
{
    JobRecord *record = job->record;

    wire_printf(&record->note, "attempt %" PRId64 " was lost: %s", record->attempt, reason);
    if (record->attempt >= MAX_LOST_ATTEMPTS)
        record->holds |= HOLD_SYSTEM;
    if (record->restored)
        hold_after_restore(record);
    job_move(state, job, job_waiting_state(record));
}

static void conclude(struct state *state, struct job *job, const Ending *ending)
{
    if (ending->cause == ENDING__CAUSE__LOST && job->record->rerunnable && !job->record->deleted)
        requeue(state, job, ending->reason);
    else
        finish(state, job, ending);
}

struct outcome attempt_end(struct state *state, const EndAttempt *end)
{
    struct job *job = state_job(state, end->job_id);

    if (!job || !job_holds_resources(job->record) || job->record->attempt != end->attempt ||
        !same(job->allocations[0].node->name, end->node))
        return refuse(STATUS__UNKNOWN_JOB, "that attempt is not running there");
    if (!end->ending || (unsigned)end->ending->cause > ENDING__CAUSE__LOST)
        return refuse(STATUS__BAD_REQUEST, "the ending is malformed");

    Ending ending = *end->ending;

    /* An interrupted job that got to its own end first has still run well. */
    if (job->record->state == JOB_STATE__EXITING && !job->record->deleted && ending.stopped) {
        ending.cause = ENDING__CAUSE__LOST;
        ending.reason = job->record->note;
    }
    if (job->record->restored && ending.cause == ENDING__CAUSE__LOST)
        ending.reason = "it was running at the time of the backup, and its end is not known";
    ending.reason = make_printable(must(strndup(ending.reason, MAX_REASON_BYTES)));
    if (ending.cause == ENDING__CAUSE__LOST && !job->record->deleted)
        wire_set(&job->record->note, "");
    conclude(state, job, &ending);
    free(ending.reason);
    return done();
}

void attempt_lose(struct state *state, struct job *job, const char *reason)
{
    Ending *ending = lost_ending(reason);

    ending->walltime_ms = state->server->now_ms - job->record->started_ms;
    conclude(state, job, ending);
    wire_free(ending);
}

void attempt_interrupt(struct state *state, struct job *job, const char *reason)
{
    if (job->record->state != JOB_STATE__RUNNING)
        return;
    wire_set(&job->record->note, reason);
    job_move(state, job, JOB_STATE__EXITING);
}
