/* signal.c - signal, suspend, resume or rerun a job that has started, or such elements of an array.
 */
#include <inttypes.h>

#include "base/alloc.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/job.h"
#include "model/placement/node_state.h"
#include "model/policy/access.h"
#include "model/state/format.h"
#include "model/verbs/verbs.h"
#include "wire/ability.h"
#include "wire/signal_target.h"

enum {
    SUSPEND = -1, /* as in muster.h */
    RESUME = -2,
    MAX_SIGNAL = 64,
    KEPT_SIGNALS = 16, /* for a node that is out of touch meanwhile */
};

typedef struct outcome act_fn(struct state *state, const Caller *caller, struct job *job,
                              const SignalPart *order);

static struct outcome act_on(struct state *state, const Caller *caller, struct job *job,
                             act_fn *act, const SignalPart *order)
{
    struct outcome outcome =
        refuse(STATUS__BAD_STATE, "job %s is not running", name_of(state, record_of(job)).text);
    uint64_t array = job->id;

    if (!record_of(job)->array)
        return job_holds_resources(record_of(job)) ? act(state, caller, job, order) : outcome;
    while ((job = next_element_in_slice(state, array)))
        if (job_holds_resources(record_of(job)) &&
            act(state, caller, job, order).status == STATUS__OK)
            outcome = done();
    return state->slice.is_cut_short ? done() : outcome;
}

static struct outcome pause_job(struct state *state, const Caller *caller, struct job *job,
                                const SignalPart *order)
{
    JobRecord *record = record_of(job);
    bool pauses = order->signal == SUSPEND;

    if (pauses ? record->state == JOB_STATE__EXITING || record->attempt->n_awaited
               : !record->attempt->paused)
        return refuse(STATUS__BAD_STATE,
                      pauses ? "the job is not running" : "no operator has suspended the job");
    record->attempt->paused = pauses;
    add_milestone(
        state, record,
        PHRASE_OF(pauses ? PHRASE__CODE__PAUSED : PHRASE__CODE__UNPAUSED, CALLER(caller)));
    job_move(state, job, JOB_STATE__SUSPENDED);
    return done();
}

/* Until a signal is for a part of the job, none has its target stored. */
static void note_target(Attempt *attempt, int64_t target)
{
    if (attempt->n_signal_targets == KEPT_SIGNALS)
        REMOVE(attempt->signal_targets, attempt->n_signal_targets, 0);
    if (target != TO_WHOLE_JOB || attempt->n_signal_targets > 0)
        APPEND(attempt->signal_targets, attempt->n_signal_targets, target);
}

static bool can_aim_signals(const struct job *job)
{
    for (size_t i = 0; i < job->allocation_count; i++)
        if (!(node_abilities(job->allocations[i].node->record) & ABILITY_SLURM))
            return false;
    return true;
}

static struct outcome send_signal(struct state *state, const Caller *caller, struct job *job,
                                  const SignalPart *order)
{
    JobRecord *record = record_of(job);
    struct outcome outcome = format_of(state)->check_signal(state, record, order->signal);

    if (refused(&outcome))
        return outcome;
    if (record->attempt->n_awaited)
        return refuse(STATUS__BAD_STATE, "the job has yet to be launched");
    if (order->target != TO_WHOLE_JOB && !can_aim_signals(job))
        return refuse(STATUS__BAD_REQUEST,
                      "an agent of the job's can signal only all of it; upgrade that agent");
    if (record->attempt->n_signals == KEPT_SIGNALS)
        REMOVE(record->attempt->signals, record->attempt->n_signals, 0);
    APPEND(record->attempt->signals, record->attempt->n_signals, order->signal);
    note_target(record->attempt, order->target);
    record->attempt->signals_sent++;
    add_milestone(state, record, PHRASE(SIGNALLED, NUMBER(order->signal), CALLER(caller)));
    job_move(state, job, record->state);
    return done();
}

struct outcome signal_part(struct state *state, const Caller *caller, const SignalPart *request)
{
    struct job *job;
    struct outcome outcome = job_find(state, request->job, &job);

    if (request->signal < RESUME || request->signal > MAX_SIGNAL)
        return refuse(STATUS__BAD_VALUE, "there is no signal %" PRId64, request->signal);
    if (!refused(&outcome))
        outcome = request->signal < 0 ? require_operator(state, caller)
                                      : require_owner(state, caller, record_of(job));
    return refused(&outcome)
               ? outcome
               : act_on(state, caller, job, request->signal < 0 ? pause_job : send_signal, request);
}

struct outcome signal_job(struct state *state, const Caller *caller, const SignalJob *request)
{
    return signal_part(
        state, caller,
        &(SignalPart){.job = request->job, .signal = request->signal, .target = TO_WHOLE_JOB});
}

static struct outcome recall(struct state *state, const Caller *caller, struct job *job,
                             const SignalPart *unused)
{
    (void)unused;
    if (record_of(job)->state == JOB_STATE__EXITING)
        return refuse(STATUS__BAD_STATE, "the job is ending already");
    record_of(job)->attempt->recalled = true;
    format_of(state)->note_rerun(caller, record_of(job));
    SET_PHRASE(state, record_of(job), note, PHRASE(RERUN_BY, CALLER(caller)));
    job_move(state, job, JOB_STATE__EXITING);
    return done();
}

struct outcome rerun_job(struct state *state, const Caller *caller, const RerunJob *request)
{
    struct job *job;
    struct outcome outcome = job_find(state, request->job, &job);

    if (!refused(&outcome))
        outcome = require_owner(state, caller, record_of(job));
    if (!refused(&outcome) && !record_of(job)->spec->rerunnable)
        outcome = refuse(STATUS__BAD_STATE, "job %s is not rerunnable; qalter -r y makes it so",
                         name_of(state, record_of(job)).text);
    return refused(&outcome) ? outcome : act_on(state, caller, job, recall, NULL);
}
