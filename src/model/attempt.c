#include "model/attempt.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/charge.h"
#include "model/cluster.h"
#include "model/job.h"

/* The negative statuses that PBS users know. */
enum {
    STATUS_UNSTARTED = -1,
    STATUS_LOST = -4,
    STATUS_CPUT = -28,
    STATUS_WALLTIME = -29,
};

enum {
    MAX_REASON_BYTES = 500
};

static void finish(struct state *state, struct job *job, const Ending *ending)
{
    static const int64_t statuses[] = {
        [ENDING__CAUSE__WALLTIME] = STATUS_WALLTIME,
        [ENDING__CAUSE__UNSTARTED] = STATUS_UNSTARTED,
        [ENDING__CAUSE__LOST] = STATUS_LOST,
        [ENDING__CAUSE__CPUT] = STATUS_CPUT,
    };
    Ending *kept = wire_copy(ending);

    if (kept->cause != ENDING__CAUSE__EXITED)
        kept->exit_status = statuses[kept->cause];
    job->record->ending = kept;
    charge_job(state, job);
    job_move(state, job, JOB_STATE__FINISHED);
}

static void requeue(struct state *state, struct job *job, const char *reason)
{
    JobRecord *record = job->record;
    bool was_preempted = record->state == JOB_STATE__EXITING && record->yielded_to;

    wire_printf(&record->note, "attempt %" PRId64 " was %s: %s", record->attempt,
                was_preempted ? "ended" : "lost", reason);
    if (!was_preempted && ++record->lost_attempts >= MAX_LOST_ATTEMPTS)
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
    if (!end->ending || (unsigned)end->ending->cause > ENDING__CAUSE__CPUT ||
        end->ending->walltime_ms < 0 || end->ending->cput_ms < 0)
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

    ending->walltime_ms = job_elapsed_ms(job->record, state->server->now_ms);
    conclude(state, job, ending);
    wire_free(ending);
}

void attempt_interrupt(struct state *state, struct job *job, const char *reason)
{
    if (job->record->state == JOB_STATE__EXITING)
        return;
    job->record->yielded_to = 0;
    wire_set(&job->record->note, reason);
    job_move(state, job, JOB_STATE__EXITING);
}
