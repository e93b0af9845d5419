#include "model/apply.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/array.h"
#include "model/attempt.h"
#include "model/caller.h"
#include "model/chore.h"
#include "model/cluster.h"
#include "model/depend.h"
#include "model/history.h"
#include "model/lease.h"
#include "model/line.h"
#include "model/mail.h"
#include "model/node.h"
#include "model/receipt.h"
#include "model/start.h"
#include "model/token.h"
#include "model/verbs.h"
#include "model/yield.h"

static struct outcome perform(struct state *state, const UserCommand *command)
{
    const Change *change = command->change;

    switch (change->verb_case) {
    case CHANGE__VERB_SUBMIT:
        return submit_job(state, command->caller, change->submit);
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
    case CHANGE__VERB_CONFIGURE:
        return configure(state, command->caller, change->configure);
    case CHANGE__VERB_RECONFIGURE:
        return reconfigure(state, command->caller, change->reconfigure);
    case CHANGE__VERB_CHANGE_HEAD:
        return change_head(state, command);
    case CHANGE__VERB_REVOKE:
        return revoke_certificates(state, command);
    case CHANGE__VERB_ISSUE_TOKEN:
        return issue_token(state, command->caller, change->issue_token);
    case CHANGE__VERB_REVOKE_TOKEN:
        return revoke_token(state, command->caller, change->revoke_token);
    default:
        return refuse(STATUS__BAD_REQUEST, "the heads do not know this request; upgrade them");
    }
}

static struct outcome serve_user(struct state *state, const UserCommand *given)
{
    UserCommand command = *given;
    TokenRecord *token;
    struct outcome outcome = identify(state, given->caller, state->server->now_ms,
                                      (const Caller **)&command.caller, &token);

    if (!refused(&outcome) && (!command.change || !*command.request_id ||
                               strlen(command.request_id) > MAX_REQUEST_ID_LENGTH))
        outcome = refuse(STATUS__BAD_REQUEST, "a change needs a request id of 1 to %d bytes",
                         MAX_REQUEST_ID_LENGTH);
    if (!refused(&outcome)) {
        outcome = perform_once(state, &command, perform);
        leave_other_elements(state, &command);
    }
    wire_free(token);
    return outcome;
}

static struct outcome expire(struct state *state)
{
    do_chores(state, perform);
    line_catch_up(state);
    wake_jobs(state, SLICE_JOBS);
    history_expire(state, SLICE_JOBS);
    receipts_expire(state, SLICE_JOBS);
    return done();
}

bool has_backlog(const struct state *state)
{
    return has_chores(state) || state->next_to_rank;
}

int64_t expiry_due_ms(const struct state *state)
{
    if (has_backlog(state))
        return state->server->now_ms;

    int64_t history_ms = history_due_ms(state);
    int64_t receipts_ms = receipts_due_ms(state);
    int64_t start_ms = start_time_due_ms(state);

    return MIN(MIN(history_ms, receipts_ms), start_ms);
}

static struct outcome dispatch(struct state *state, const Command *command)
{
    switch (command->kind_case) {
    case COMMAND__KIND_USER:
        return serve_user(state, command->user);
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
    case COMMAND__KIND_RESUME_JOB:
        return resume_job(state, command->resume_job);
    case COMMAND__KIND_ORDER_NODES:
        return order_nodes(state, command->order_nodes);
    case COMMAND__KIND_LEASE_NEWS:
        return lease_news(state, command->lease_news);
    case COMMAND__KIND_END_ATTEMPT:
        return attempt_end(state, command->end_attempt);
    case COMMAND__KIND_TAKE_MAIL:
        return take_mail(state, command->take_mail);
    case COMMAND__KIND_EXPIRE:
        return expire(state);
    default:
        return refuse(STATUS__BAD_REQUEST, "unknown command");
    }
}

/* Most of these join a shape behind its first job, and the line tells of those that do not. */
static bool is_submission(const Command *command)
{
    return command->kind_case == COMMAND__KIND_USER && command->user->change &&
           command->user->change->verb_case == CHANGE__VERB_SUBMIT;
}

static struct outcome execute(struct state *state, const Command *command)
{
    state->stirs += !is_submission(command) && command->kind_case != COMMAND__KIND_EXPIRE;
    slice_begin(state);

    struct outcome outcome = dispatch(state, command);

    for (size_t i = 0; i < state->news_count; i++) {
        struct news news = state->news[i];

        spread_news(state, news);
        if (is_element(news.first) && news.fate != STARTED)
            array_note_end(state, &news);
    }
    state->news_count = 0;
    return outcome;
}

/* A new leader's clock may be behind the old one's. The state's time waits for it. */
static void advance_time(struct state *state, int64_t time_ms)
{
    state->server->now_ms = MAX(state->server->now_ms, time_ms);
}

void apply_entry(struct state *state, const Entry *entry, outcome_fn *report, void *context)
{
    advance_time(state, entry->time_ms);
    for (size_t i = 0; i < entry->n_commands; i++) {
        Command *command = must(WIRE_UNPACK(command, bytes_of(entry->commands[i])));
        struct outcome outcome = execute(state, command);

        wire_free(command);
        if (report)
            report(context, &outcome);
    }
    state_save_server(state, false);
}

struct outcome apply_command(struct state *state, const Command *command, int64_t time_ms)
{
    advance_time(state, time_ms);

    struct outcome outcome = execute(state, command);

    state_save_server(state, false);
    return outcome;
}
