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
    STATUS_MEMORY = -27,
    STATUS_CPUT = -28,
    STATUS_WALLTIME = -29,
};

enum {
    MAX_REASON_BYTES = 500
};

static void finish(struct state *state, struct job *job, const Ending *ending)
{
    static const int64_t statuses[] = {
        [ENDING__CAUSE__WALLTIME] = STATUS_WALLTIME, [ENDING__CAUSE__UNSTARTED] = STATUS_UNSTARTED,
        [ENDING__CAUSE__LOST] = STATUS_LOST,         [ENDING__CAUSE__CPUT] = STATUS_CPUT,
        [ENDING__CAUSE__MEMORY] = STATUS_MEMORY,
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

    wire_printf(&record->note, "attempt %" PRId64 " was %s: %s", record->attempt,
                record->recalled ? "ended" : "lost", reason);
    add_milestone(state, record, "Job requeued, having run on %s since %s; %s",
                  record->shares[0]->node, show_utc(record->started_ms).text, record->note);
    if (!record->recalled && ++record->lost_attempts >= MAX_LOST_ATTEMPTS)
        record->holds |= HOLD_SYSTEM;
    if (record->restored)
        hold_after_restore(record);
    job_wait(state, job);
}

static void conclude(struct state *state, struct job *job, const Ending *ending)
{
    if (ending->cause == ENDING__CAUSE__LOST && job->record->rerunnable && !job->record->deleted)
        requeue(state, job, ending->reason);
    else
        finish(state, job, ending);
}

/* What ends an attempt on one of its nodes ends it on all. */
static void end_on_other_node(struct state *state, struct job *job, const char *node,
                              Ending *ending)
{
    char *reason = format_string("on node %s, %s", node, ending->reason);

    if (job->record->state != JOB_STATE__EXITING && ending->cause != ENDING__CAUSE__LOST) {
        job->record->fault = wire_copy(ending);
        wire_set(&job->record->fault->reason, reason);
    }
    attempt_interrupt(state, job, reason);
    free(reason);
}

static void end_on_first_node(struct state *state, struct job *job, Ending *ending)
{
    JobRecord *record = job->record;
    char *note = copy_string(record->note);

    /* An interrupted job that got to its own end first has still run well. */
    if (record->state == JOB_STATE__EXITING && !record->deleted &&
        (ending->stopped || record->fault)) {
        ending->cause = record->fault ? record->fault->cause : ENDING__CAUSE__LOST;
        ending->reason = note;
    }
    if (record->restored && ending->cause == ENDING__CAUSE__LOST)
        ending->reason = "it was running at the time of the backup, and its end is not known";
    if ((ending->cause == ENDING__CAUSE__LOST || record->fault) && !record->deleted)
        wire_set(&record->note, "");
    conclude(state, job, ending);
    free(note);
}

struct outcome attempt_end(struct state *state, const EndAttempt *end)
{
    struct job *job = state_job(state, end->job_id);
    const struct node *node = state_node(state, end->node);

    if (!job || !node || !tree_find(&node->allocations, job) ||
        job->record->attempt != end->attempt)
        return refuse(STATUS__UNKNOWN_JOB, "that attempt is not running there");
    if (!end->ending || (unsigned)end->ending->cause > ENDING__CAUSE__MEMORY ||
        end->ending->walltime_ms < 0 || end->ending->cput_ms < 0)
        return refuse(STATUS__BAD_REQUEST, "the ending is malformed");

    Ending ending = *end->ending;
    char *reason = ending.reason = make_printable(must(strndup(ending.reason, MAX_REASON_BYTES)));

    if (node == job->allocations[0].node)
        end_on_first_node(state, job, &ending);
    else
        end_on_other_node(state, job, node->name, &ending);
    free(reason);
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
