/* run.c - an operator starts a job out of its turn, and past all its limits but budgets and
 * reservations. */
#include "model/jobs/deadline.h"
#include "model/jobs/job.h"
#include "model/jobs/start.h"
#include "model/placement/fit.h"
#include "model/placement/shortage.h"
#include "model/policy/access.h"
#include "model/policy/limit_check.h"
#include "model/policy/queue.h"
#include "model/reservations/reserved_room.h"
#include "model/state/phrase.h"
#include "model/verbs/verbs.h"

/* What is free on those nodes, or on all. */
static struct outcome find_room(const struct state *state, const char *nodes, struct room *room)
{
    struct room all = room_now(state);
    struct outcome outcome = done();

    *room = room_copy(&all);
    for (size_t i = 0; *nodes && i < room->count; i++)
        room_on(room, room->nodes[i])[NCPUS] = 0;
    EACH_ITEM (name, nodes) {
        const struct node *node = state_node(state, name.text);

        if (node)
            room_on(room, node)[NCPUS] = room_on(&all, node)[NCPUS];
        else
            outcome = refuse(STATUS__UNKNOWN_NODE, "there is no node %.64s", name.text);
    }
    room_free(&all);
    return outcome;
}

static struct outcome check_budgets(const struct state *state, const struct job *job,
                                    const struct fit *fit)
{
    struct limit_check limit_check = limit_check_new(state);
    struct outcome outcome = done();
    struct text why = {0};
    struct breach breach;

    if (!limits_allow(&limit_check, LIMIT__RULE__BUDGET, job, fit, &breach)) {
        tell_breach(&why, &breach, state->server->now_ms);
        outcome = refuse(STATUS__OVER_LIMIT, "%s; raise it first", why.data);
    }
    text_free(&why);
    limit_check_free(&limit_check);
    return outcome;
}

static void start_at(struct state *state, const Caller *caller, struct job *job,
                     const struct fit *fit)
{
    StartJob *start = start_of_fit(job, fit, WIRE_NEW(choice));

    wire_set(&start->choice->node_order, POLICY_TEXT(state, job->queue, node_order));
    add_milestone(state, record_of(job), PHRASE(RUN_BY, CALLER(caller)));
    begin_attempt(state, job, start);
    wire_free(start);
}

static struct outcome start_in(struct state *state, const Caller *caller, struct job *job,
                               struct room *room)
{
    struct fit_request request = fit_request_of(state, record_of(job), job->queue);
    struct outcome outcome;
    struct fit fit = {0};

    close_room(room, state, record_of(job),
               span_of(state, record_of(job), state->server->now_ms, record_of(job)->walltime_s));
    if (fit_job(&fit, &request, room)) {
        outcome = check_budgets(state, job, &fit);
    } else {
        struct text why = {0};

        explain_shortage(&why, &request, room);
        outcome = refuse(STATUS__BUSY, "the job cannot run now, for lack of %s%s", why.data,
                         has_closures(state, record_of(job)) ? ", beside what is reserved" : "");
        text_free(&why);
    }
    if (!refused(&outcome))
        start_at(state, caller, job, &fit);
    fit_free(&fit);
    return outcome;
}

struct outcome run_job(struct state *state, const Caller *caller, const RunJob *request)
{
    struct job *job;
    struct room room;
    struct outcome outcome = require_operator(state, caller);

    if (!refused(&outcome))
        outcome = job_find(state, request->job, &job);
    if (refused(&outcome))
        return outcome;
    if (record_of(job)->state != JOB_STATE__QUEUED)
        return refuse(STATUS__BAD_STATE,
                      "only a queued job can be run; release it, or end what it waits for");
    outcome = find_room(state, request->nodes, &room);
    if (!refused(&outcome))
        outcome = check_deadline(state, record_of(job));
    if (!refused(&outcome))
        outcome = start_in(state, caller, job, &room);
    room_free(&room);
    return outcome;
}
