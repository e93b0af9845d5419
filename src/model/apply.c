#include "model/apply.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/accounts/meter.h"
#include "model/cluster/cluster.h"
#include "model/cluster/lease.h"
#include "model/cluster/maintenance.h"
#include "model/cluster/node.h"
#include "model/cluster/reservation_upkeep.h"
#include "model/cluster/token.h"
#include "model/cluster/upgrade.h"
#include "model/jobs/array.h"
#include "model/jobs/attempt.h"
#include "model/jobs/attempt_records.h"
#include "model/jobs/deadline.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/dependency.h"
#include "model/jobs/history.h"
#include "model/jobs/mail.h"
#include "model/jobs/pending_queue.h"
#include "model/jobs/preempt.h"
#include "model/jobs/start.h"
#include "model/jobs/steps.h"
#include "model/reservations/calendar.h"
#include "model/state/format.h"
#include "model/state/receipt.h"
#include "model/verbs/filter_verdict.h"
#include "model/verbs/move.h"
#include "model/verbs/script_piece.h"
#include "model/verbs/trial.h"
#include "model/verbs/verbs.h"

/* The first format that has each verb. One that is not listed, no format has. */
static const int64_t change_since[] = {
    [CHANGE__VERB_SUBMIT] = 1,      [CHANGE__VERB_DELETE_JOB] = 1,  [CHANGE__VERB_HOLD_JOB] = 1,
    [CHANGE__VERB_CONFIGURE] = 1,   [CHANGE__VERB_CHANGE_HEAD] = 1, [CHANGE__VERB_REVOKE] = 1,
    [CHANGE__VERB_RECONFIGURE] = 1, [CHANGE__VERB_ALTER_JOB] = 1,   [CHANGE__VERB_RERUN_JOB] = 1,
    [CHANGE__VERB_SIGNAL_JOB] = 1,  [CHANGE__VERB_ISSUE_TOKEN] = 1, [CHANGE__VERB_REVOKE_TOKEN] = 1,
    [CHANGE__VERB_SIGNAL_PART] = 2, [CHANGE__VERB_ORDER_JOBS] = 2,  [CHANGE__VERB_RUN_JOB] = 2,
    [CHANGE__VERB_ADOPT_JOB] = 2,
};

static const int64_t command_since[] = {
    [COMMAND__KIND_USER] = 1,          [COMMAND__KIND_FOUND] = 1,
    [COMMAND__KIND_REGISTER_NODE] = 1, [COMMAND__KIND_NODE_SILENT] = 1,
    [COMMAND__KIND_START_JOB] = 1,     [COMMAND__KIND_END_ATTEMPT] = 1,
    [COMMAND__KIND_EXPIRE] = 1,        [COMMAND__KIND_RESTORE] = 1,
    [COMMAND__KIND_LEADERSHIP] = 1,    [COMMAND__KIND_RESUME_JOB] = 1,
    [COMMAND__KIND_ORDER_NODES] = 1,   [COMMAND__KIND_LEASE_NEWS] = 1,
    [COMMAND__KIND_TAKE_MAIL] = 1,     [COMMAND__KIND_FAIL_LAUNCH] = 2,
    [COMMAND__KIND_DIVERGENCE] = 2,    [COMMAND__KIND_SCRIPT_PIECE] = 2,
    [COMMAND__KIND_MOVE_JOB] = 2,      [COMMAND__KIND_RECORD_STEPS] = 2,
    [COMMAND__KIND_CALENDAR] = 2,
};

#define SINCE(table, verb) ((size_t)(verb) < COUNT(table) ? (table)[verb] : 0)

/* One command, from its first step to its last. */
struct execution {
    struct state *state;
    struct outcome outcome;

    /* Of a user's. */
    UserCommand user; /* with the caller that its token stands for */
    TokenRecord *token;
    struct receipt_slot receipt;
    struct reconfiguration *file; /* the only kind that takes more than one step */
};

struct application {
    struct state *state;
    const Entry *entry;
    size_t executed;  /* of its commands */
    Command *command; /* that has begun, or NULL */
    struct execution execution;
};

static bool has_verb(const struct state *state, int64_t since)
{
    return since > 0 && format_has(state, since);
}

bool format_has_command(const struct state *state, Command__KindCase kind)
{
    return has_verb(state, SINCE(command_since, kind));
}

static struct outcome refuse_unknown_change(const Change *change)
{
    struct outcome outcome =
        refuse(STATUS__BAD_REQUEST, "the heads do not know this request; upgrade them");

    outcome.is_too_new = SINCE(change_since, change->verb_case) > 0;
    return outcome;
}

static struct outcome perform(struct state *state, const UserCommand *command)
{
    const Change *change = command->change;

    switch (change->verb_case) {
    case CHANGE__VERB_SUBMIT:
        return submit_job(state, command->caller, change->submit);
    case CHANGE__VERB_ADOPT_JOB:
        return adopt_job(state, command->caller, change->adopt_job);
    case CHANGE__VERB_DELETE_JOB:
        return delete_job(state, command->caller, change->delete_job);
    case CHANGE__VERB_HOLD_JOB:
        return hold_job(state, command->caller, change->hold_job);
    case CHANGE__VERB_ALTER_JOB:
        return alter_job(state, command->caller, change->alter_job);
    case CHANGE__VERB_RERUN_JOB:
        return rerun_job(state, command->caller, change->rerun_job);
    case CHANGE__VERB_SIGNAL_JOB:
        return signal_job(state, command->caller, change->signal_job);
    case CHANGE__VERB_SIGNAL_PART:
        return signal_part(state, command->caller, change->signal_part);
    case CHANGE__VERB_ORDER_JOBS:
        return order_jobs(state, command->caller, change->order_jobs);
    case CHANGE__VERB_RUN_JOB:
        return run_job(state, command->caller, change->run_job);
    case CHANGE__VERB_CONFIGURE:
        return configure(state, command->caller, change->configure);

    case CHANGE__VERB_CHANGE_HEAD:
        return change_head(state, command);
    case CHANGE__VERB_REVOKE:
        return revoke_certificates(state, command);
    case CHANGE__VERB_ISSUE_TOKEN:
        return issue_token(state, command->caller, change->issue_token);
    case CHANGE__VERB_REVOKE_TOKEN:
        return revoke_token(state, command->caller, change->revoke_token);
    default:
        return refuse_unknown_change(change);
    }
}

static struct outcome perform_as_filtered(struct state *state, const UserCommand *given)
{
    const FilterVerdict *verdict = given->verdict;
    UserCommand command = *given;
    struct filtered_change filtered;

    if (!verdict || !format_has(state, 2))
        return perform(state, given);
    if (verdict->refuses)
        return outcome_of_verdict(verdict);
    command.change = filter_change(&filtered, given->change, verdict);

    struct outcome outcome = perform(state, &command);

    filtered_change_free(&filtered);
    return with_warning(outcome, outcome_of_verdict(verdict));
}

static struct outcome serve_user(struct execution *execution, const UserCommand *given)
{
    struct state *state = execution->state;
    UserCommand *command = &execution->user;

    *command = *given;

    struct outcome outcome = identify(state, given->caller, state->server->now_ms,
                                      (const Caller **)&command->caller, &execution->token);
    const Change *change = command->change;

    if (refused(&outcome))
        return outcome;
    if (!change || !*command->request_id || strlen(command->request_id) > MAX_REQUEST_ID_LENGTH)
        return refuse(STATUS__BAD_REQUEST, "a change needs a request id of 1 to %d bytes",
                      MAX_REQUEST_ID_LENGTH);
    if (receipt_recall(state, command, &execution->receipt, &outcome))
        return outcome;
    if (change->verb_case == CHANGE__VERB_RECONFIGURE) {
        execution->file = reconfiguration_new(state, command->caller, change->reconfigure);
        return outcome;
    }
    outcome = has_verb(state, SINCE(change_since, change->verb_case))
                  ? perform_as_filtered(state, command)
                  : refuse_unknown_change(change);
    receipt_remember(state, &execution->receipt, &outcome);
    defer_other_elements(state, command);
    return outcome;
}

static struct outcome serve_submission_in_pieces(struct execution *execution,
                                                 const UserCommand *given)
{
    struct text script = take_script_pieces(execution->state);
    UserCommand command = *given;
    Change change = *given->change;
    Submit submit = *change.submit;

    command.change = &change;
    change.submit = &submit;
    submit.script = lend_bytes(text_bytes(&script));

    struct outcome outcome = serve_user(execution, &command);

    text_free(&script);
    return outcome;
}

static struct outcome expire(struct state *state)
{
    do_deferred_work(state, perform_as_filtered);
    pending_queue_rank_slice(state);
    wake_jobs(state, SLICE_JOBS);
    deadlines_expire(state, SLICE_JOBS);
    reservations_advance(state);
    maintenances_advance(state);
    history_expire(state, SLICE_JOBS);
    attempt_records_expire(state, SLICE_JOBS);
    receipts_expire(state, SLICE_JOBS);
    format_migrate_slice(state);
    return done();
}

bool has_backlog(const struct state *state)
{
    return has_deferred_work(state) || state->next_to_rank || format_is_migrating(state);
}

int64_t expiry_due_ms(const struct state *state)
{
    if (has_backlog(state))
        return state->server->now_ms;

    int64_t records_ms = attempt_records_due_ms(state);
    int64_t history_ms = history_due_ms(state);
    int64_t receipts_ms = receipts_due_ms(state);
    int64_t start_ms = start_time_due_ms(state);
    int64_t deadline_ms = deadline_due_ms(state);
    int64_t reservations_ms = reservations_due_ms(state);
    int64_t maintenances_ms = maintenances_due_ms(state);

    return MIN(MIN(MIN(history_ms, records_ms), MIN(receipts_ms, start_ms)),
               MIN(deadline_ms, MIN(reservations_ms, maintenances_ms)));
}

static struct outcome dispatch(struct execution *execution, const Command *command)
{
    struct state *state = execution->state;

    switch (format_has_command(state, command->kind_case) ? command->kind_case
                                                          : COMMAND__KIND__NOT_SET) {
    case COMMAND__KIND_USER:
        return command->user->script_in_pieces
                   ? serve_submission_in_pieces(execution, command->user)
                   : serve_user(execution, command->user);
    case COMMAND__KIND_SCRIPT_PIECE:
        return keep_script_piece(state, command->script_piece);
    case COMMAND__KIND_FOUND:
        return found_cluster(state, command->found);
    case COMMAND__KIND_RESTORE:
        return restore_cluster(state, command->restore);
    case COMMAND__KIND_LEADERSHIP:
        return note_leadership(state, command->leadership);
    case COMMAND__KIND_REGISTER_NODE:
        return node_register(state, command->register_node);
    case COMMAND__KIND_NODE_SILENT:
        return node_silent(state, command->node_silent);
    case COMMAND__KIND_START_JOB:
        return start_job(state, command->start_job);
    case COMMAND__KIND_MOVE_JOB:
        return move_job(state, command->move_job);
    case COMMAND__KIND_RECORD_STEPS:
        return record_steps(state, command->record_steps);
    case COMMAND__KIND_CALENDAR:
        return set_calendar(state, command->calendar);
    case COMMAND__KIND_RESUME_JOB:
        return resume_job(state, command->resume_job);
    case COMMAND__KIND_ORDER_NODES:
        return order_nodes(state, command->order_nodes);
    case COMMAND__KIND_LEASE_NEWS:
        return lease_news(state, command->lease_news);
    case COMMAND__KIND_END_ATTEMPT:
        return attempt_end(state, command->end_attempt);
    case COMMAND__KIND_FAIL_LAUNCH:
        return attempt_fail_launch(state, command->fail_launch);
    case COMMAND__KIND_DIVERGENCE:
        return note_divergence(state, command->divergence);
    case COMMAND__KIND_TAKE_MAIL:
        return take_mail(state, command->take_mail);
    case COMMAND__KIND_EXPIRE:
        return expire(state);
    default:
        return refuse(STATUS__BAD_REQUEST, "unknown command");
    }
}

/* Most submissions join a shape behind its first job, and need no pass. pending_queue.c counts
 * those that do. */
static bool is_submission(const Command *command)
{
    return command->kind_case == COMMAND__KIND_USER && command->user->change &&
           command->user->change->verb_case == CHANGE__VERB_SUBMIT;
}

static void begin(struct execution *execution, struct state *state, const Command *command)
{
    execution->state = state;
    execution->token = NULL;
    execution->file = NULL;
    slice_begin(state);
    execution->outcome = dispatch(execution, command);
}

/* Returns false once the command is done. */
static bool go_on(struct execution *execution)
{
    if (!execution->file)
        return false;
    if (reconfiguration_step(execution->file, &execution->outcome))
        return true;
    receipt_remember(execution->state, &execution->receipt, &execution->outcome);
    return false;
}

static void release(struct execution *execution)
{
    reconfiguration_free(execution->file);
    wire_free(execution->token);
}

static void finish(struct execution *execution, const Command *command)
{
    struct state *state = execution->state;

    release(execution);
    state->changes_for_scheduler +=
        !is_submission(command) && command->kind_case != COMMAND__KIND_EXPIRE;
    for (size_t i = 0; i < state->job_event_count; i++) {
        struct job_event job_event = state->job_events[i];

        tell_dependents(state, job_event);
        array_note_event(state, &job_event,
                         i + 1 < state->job_event_count ? &state->job_events[i + 1] : NULL);
    }
    state->job_event_count = 0;
    meter_capacity(state);
}

/* A new leader's clock may be behind the old one's. The state's time waits for it. */
static void advance_time(struct state *state, int64_t time_ms)
{
    state->server->now_ms = MAX(state->server->now_ms, time_ms);
}

struct application *application_new(struct state *state, const Entry *entry)
{
    struct application *application =
        must(malloc(sizeof *application)); /* not zeroed, for its size */

    application->state = state;
    application->entry = entry;
    application->executed = 0;
    application->command = NULL;
    advance_time(state, entry->time_ms);
    return application;
}

bool application_step(struct application *application, outcome_fn *report, void *context)
{
    struct execution *execution = &application->execution;
    const Entry *entry = application->entry;

    if (application->executed == entry->n_commands) {
        state_save_server(application->state, false);
        return false;
    }
    if (!application->command) {
        application->command =
            must(WIRE_UNPACK(command, bytes_of(entry->commands[application->executed])));
        begin(execution, application->state, application->command);
    }
    if (go_on(execution))
        return true;
    finish(execution, application->command);
    wire_free(application->command);
    application->command = NULL;
    application->executed++;
    if (report)
        report(context, &execution->outcome);
    return true;
}

void application_free(struct application *application)
{
    if (application && application->command) {
        release(&application->execution);
        wire_free(application->command);
    }
    free(application);
}

void apply_entry(struct state *state, const Entry *entry, outcome_fn *report, void *context)
{
    struct application *application = application_new(state, entry);

    while (application_step(application, report, context))
        continue;
    application_free(application);
}

struct outcome apply_command(struct state *state, const Command *command, int64_t time_ms)
{
    struct execution execution;

    advance_time(state, time_ms);
    begin(&execution, state, command);
    while (go_on(&execution))
        continue;
    finish(&execution, command);
    state_save_server(state, false);
    return execution.outcome;
}
