#include "model/jobs/attempt.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/jobs/attempt_records.h"
#include "model/jobs/job.h"
#include "model/jobs/mail.h"
#include "model/policy/charge.h"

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

void hold_after_restore(const struct state *state, JobRecord *job)
{
    job->attempt->restored = false;
    job->holds |= HOLD_SYSTEM;
    SET_PHRASE(state, job, note, PHRASE(HELD_AFTER_RESTORE));
}

static void account_for(struct state *state, struct job *job, const Ending *ending)
{
    record_attempt(state, record_of(job), ending, charge_attempt(state, job, ending));
    mail_budget_warnings(state, job);
}

/* Here and below, the phrase is taken over, and stands for the ending's own reason. */
static void finish(struct state *state, struct job *job, const Ending *ending, Phrase *reason)
{
    static const int64_t statuses[] = {
        [ENDING__CAUSE__WALLTIME] = STATUS_WALLTIME, [ENDING__CAUSE__UNSTARTED] = STATUS_UNSTARTED,
        [ENDING__CAUSE__LOST] = STATUS_LOST,         [ENDING__CAUSE__CPUT] = STATUS_CPUT,
        [ENDING__CAUSE__MEMORY] = STATUS_MEMORY,
    };
    Ending *kept = wire_copy(ending);

    if (kept->cause != ENDING__CAUSE__EXITED)
        kept->exit_status = statuses[kept->cause];
    SET_PHRASE(state, kept, reason, reason);
    record_of(job)->attempt->ending = kept;
    account_for(state, job, kept);
    job_move(state, job, JOB_STATE__FINISHED);
}

static void requeue(struct state *state, struct job *job, const Ending *ending, Phrase *reason)
{
    JobRecord *record = record_of(job);

    SET_PHRASE(state, record, note,
               PHRASE_OF(record->attempt->recalled ? PHRASE__CODE__ATTEMPT_ENDED
                                                   : PHRASE__CODE__ATTEMPT_LOST,
                         NUMBER(record->attempt->number), CAUSE(reason)));
    add_milestone(state, record,
                  PHRASE(REQUEUED, WORD(record->attempt->shares[0]->node),
                         MOMENT(record->attempt->started_ms), CAUSE(GET_PHRASE(record, note))));
    if (!record->attempt->recalled && ++record->lost_attempts >= MAX_LOST_ATTEMPTS)
        record->holds |= HOLD_SYSTEM;
    account_for(state, job, ending);
    if (record->attempt->rerun_by_owner) {
        record->resubmitted_ms = state->server->now_ms;
        record->turn_ms = 0;
    }
    if (record->attempt->restored)
        hold_after_restore(state, record);
    job_wait(state, job);
}

static void conclude(struct state *state, struct job *job, const Ending *ending, Phrase *reason)
{
    if (ending->cause == ENDING__CAUSE__LOST && record_of(job)->spec->rerunnable &&
        !record_of(job)->deleted && !record_of(job)->attempt->is_cancelled)
        requeue(state, job, ending, reason);
    else
        finish(state, job, ending, reason);
}

/* What ends an attempt on one of its nodes ends it on all. */
static void end_on_other_node(struct state *state, struct job *job, const char *node,
                              const Ending *ending)
{
    Phrase *reason = PHRASE(ON_NODE, WORD(node), WORD(ending->reason));

    if (record_of(job)->state != JOB_STATE__EXITING && ending->cause != ENDING__CAUSE__LOST) {
        record_of(job)->attempt->fault = wire_copy(ending);
        SET_PHRASE(state, record_of(job)->attempt->fault, reason, wire_copy(reason));
    }
    attempt_interrupt(state, job, reason);
}

static void end_on_first_node(struct state *state, struct job *job, Ending *ending)
{
    JobRecord *record = record_of(job);
    /* An interrupted job that got to its own end first has still run well. */
    bool was_stopped = record->state == JOB_STATE__EXITING && !record->deleted &&
                       (ending->stopped || record->attempt->fault);

    if (was_stopped)
        ending->cause =
            record->attempt->fault ? record->attempt->fault->cause : ENDING__CAUSE__LOST;

    Phrase *reason = record->attempt->restored && ending->cause == ENDING__CAUSE__LOST
                         ? PHRASE(END_UNKNOWN)
                     : was_stopped ? GET_PHRASE(record, note)
                                   : PHRASE(VERBATIM, WORD(ending->reason));

    if ((ending->cause == ENDING__CAUSE__LOST || record->attempt->fault) && !record->deleted)
        SET_PHRASE(state, record, note, NULL);
    conclude(state, job, ending, reason);
}

static struct outcome find_attempt(const struct state *state, const EndAttempt *end,
                                   struct job **job)
{
    const struct node *node = state_node(state, end->node);

    *job = state_job(state, end->job_id);
    if (!*job || !node || !tree_find(&node->allocations, *job) ||
        record_of((*job))->attempt->number != end->attempt)
        return refuse(STATUS__UNKNOWN_JOB, "that attempt is not running there");
    if (!end->ending || (unsigned)end->ending->cause > ENDING__CAUSE__MEMORY ||
        end->ending->walltime_ms < 0 || end->ending->cput_ms < 0)
        return refuse(STATUS__BAD_REQUEST, "the ending is malformed");
    return done();
}

static bool is_first_node(const struct job *job, const char *node)
{
    return same(job->allocations[0].node->name, node);
}

struct outcome attempt_end(struct state *state, const EndAttempt *end)
{
    struct job *job;
    struct outcome outcome = find_attempt(state, end, &job);

    if (refused(&outcome))
        return outcome;

    Ending ending = *end->ending;

    ending.reason = must(strndup(ending.reason, MAX_REASON_BYTES));
    if (is_first_node(job, end->node))
        end_on_first_node(state, job, &ending);
    else
        end_on_other_node(state, job, end->node, &ending);
    free(ending.reason);
    return done();
}

struct outcome attempt_fail_launch(struct state *state, const FailLaunch *failure)
{
    const EndAttempt *end = failure->end;
    struct job *job;
    struct outcome outcome = find_attempt(state, end, &job);

    if (refused(&outcome))
        return outcome;

    JobRecord *record = record_of(job);

    if (record->deleted || record->attempt->restored || record->attempt->fault)
        return attempt_end(state, end);

    Phrase *reason = PHRASE(LAUNCH_FAILED, WORD(end->node), WORD(end->ending->reason));

    if (!is_first_node(job, end->node)) {
        record->attempt->recalled |= record->state != JOB_STATE__EXITING;
        attempt_interrupt(state, job, reason);
        return done();
    }
    record->failed_launches++;
    add_milestone(state, record, wire_copy(reason));
    SET_PHRASE(state, record, note, reason);
    job_wait(state, job);
    return done();
}

void attempt_lose(struct state *state, struct job *job, Phrase *reason)
{
    Ending ending = ENDING__INIT;

    ending.cause = ENDING__CAUSE__LOST;
    ending.walltime_ms = job_elapsed_ms(record_of(job), state->server->now_ms);
    conclude(state, job, &ending, reason);
}

void attempt_interrupt(struct state *state, struct job *job, Phrase *reason)
{
    if (record_of(job)->state == JOB_STATE__EXITING) {
        wire_free(reason);
        return;
    }
    record_of(job)->attempt->preempted_by = 0;
    SET_PHRASE(state, record_of(job), note, reason);
    job_move(state, job, JOB_STATE__EXITING);
}
