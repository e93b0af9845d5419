#include "model/verbs/admit.h"

#include "base/alloc.h"
#include "model/cluster/lease.h"
#include "model/placement/fit.h"
#include "model/placement/partition.h"
#include "model/placement/shortage.h"
#include "model/policy/access.h"
#include "model/policy/bounds.h"
#include "model/policy/charge.h"
#include "model/policy/job_account.h"
#include "model/policy/limit_check.h"
#include "model/resources/chunks.h"
#include "model/resources/constraint.h"
#include "model/resources/needs.h"

enum {
    MAX_HOPS = 16,
    MAX_QUEUES = 32, /* that one job may name */
};

struct admission {
    const struct state *state;
    const Caller *caller;
    JobRecord *job;
    const struct queue **tried; /* each at most once, which also ends a circle of routes */
    size_t tried_count;
};

static bool any_has_features(const Needs *needs, struct node *const *nodes, size_t count)
{
    bool any = count == 0;

    for (size_t i = 0; i < count && !any; i++)
        any = constraint_holds(needs->chunks[0]->constraint, AMOUNTS(nodes[i]->record, available));
    return any;
}

static struct outcome refuse_features(const Needs *needs)
{
    struct outcome outcome = refuse(STATUS__UNKNOWN_RESOURCE, "no node has the features %.200s",
                                    needs->chunks[0]->constraint);

    strcpy(outcome.attribute, "tasks.constraint");
    return outcome;
}

/* Nodes that are down count, since they may return. */
static struct outcome check_fit(const struct admission *admission, const struct queue *queue,
                                struct node *const *nodes, size_t count)
{
    struct fit_request request = fit_request_of(admission->state, admission->job, queue);
    struct room room = room_when_empty(admission->state, nodes, count);
    struct outcome outcome = done();
    struct fit fit = {0};
    bool by_node =
        admission->job->needs->unit > UNIT__CORE; /* its size depends on where it is put */

    request.in_principle = true;
    if (by_node ? !fit_job(&fit, &request, &room) : !fit_exists(&request, &room)) {
        struct text why = {0};

        explain_shortage(&why, &request, &room);
        outcome = refuse(STATUS__TOO_LARGE, "%s%s could never run it, for lack of %s",
                         request.partition ? "the nodes of queue " : "the cluster",
                         request.partition ? queue->name : "", why.data);
        text_free(&why);
        if (!any_has_features(admission->job->needs, nodes, count))
            outcome = refuse_features(admission->job->needs);
    } else if (by_node) {
        outcome = check_bounds(admission->state, admission->job, queue, &fit);
    }
    fit_free(&fit);
    room_free(&room);
    return outcome;
}

/* Most jobs are of equal parts that fit on the first few nodes, which spares a look at the rest. */
static bool plainly_fits(const struct state *state, const JobRecord *job, const struct queue *queue)
{
    struct fit_request request = fit_request_of(state, job, queue);
    int64_t missing = job->needs->chunks[0]->count;

    if (job->needs->n_chunks > 1 || job->needs->n_amounts > 0 || job->needs->unit > UNIT__CORE ||
        state->gpu_type_slots > 0)
        return false;
    request.in_principle = true;
    for (size_t i = 0; i < tree_count(&state->nodes) && missing > 0; i++)
        missing -= parts_on(&request, 0, state->roster[i], state->roster[i]->capacity.of, false);
    return missing <= 0;
}

static struct outcome check_size(const struct admission *admission, const struct queue *queue)
{
    const struct state *state = admission->state;
    const JobRecord *job = admission->job;
    struct outcome outcome =
        job->needs->unit > UNIT__CORE ? done() : check_bounds(state, job, queue, NULL);

    if (refused(&outcome) || plainly_fits(state, job, queue))
        return outcome;
    if (queue_is_elastic(queue)) {
        struct possible_nodes possible = possible_nodes_new(state, queue, count_parts(job->needs));

        outcome = check_fit(admission, queue, possible.nodes, possible.count);
        possible_nodes_free(&possible);
        return outcome;
    }
    /* With no nodes there is nothing to judge by. */
    return tree_count(&state->nodes)
               ? check_fit(admission, queue, state->roster, tree_count(&state->nodes))
               : check_bounds(state, job, queue, NULL);
}

struct outcome check_limits(const struct state *state, JobRecord *record, const struct queue *queue)
{
    struct job job = {.slot = &(struct record_slot){record}, .queue = (struct queue *)queue};
    struct limit_check limit_check = limit_check_new(state);
    struct outcome outcome = warn_of_charge(state, record, queue);
    struct text why = {0};
    struct breach breach;

    if (!limits_allow(&limit_check, LIMIT__RULE__QUEUED, &job, NULL, &breach) ||
        !limits_allow(&limit_check, LIMIT__RULE__WAITING, &job, NULL, &breach)) {
        tell_breach(&why, &breach, state->server->now_ms);
        outcome = refuse(STATUS__OVER_LIMIT, "%s; submit it when there are fewer", why.data);
    } else if (!limits_allow(&limit_check, LIMIT__RULE__RUN, &job, NULL, &breach) &&
               (breach_is_lasting(&breach) || breach.rule == LIMIT__RULE__BUDGET)) {
        bool denies =
            scope_is_of_accounts(&breach.scope) && breach_is_lasting(&breach) &&
            (qos_of(state, record)->record->denies_on_limit ||
             (queue_qos_of(state, record) && queue_qos_of(state, record)->record->denies_on_limit));

        tell_breach(&why, &breach, state->server->now_ms);
        outcome = denies ? refuse(STATUS__OVER_LIMIT, "%s", why.data)
                         : done_but("the job waits until %s: %s",
                                    breach.rule == LIMIT__RULE__BUDGET ? "its budget covers it"
                                                                       : "a limit is raised",
                                    why.data);
    }
    if (refused(&outcome) && scope_is_of_accounts(&breach.scope))
        memcpy(outcome.attribute, breach_code(&breach).text, sizeof outcome.attribute);
    text_free(&why);
    limit_check_free(&limit_check);
    return outcome;
}

static struct outcome compile(const struct state *state, JobRecord *job, const struct queue *queue)
{
    struct outcome outcome = check_queue_takes_account(state, queue, job);

    if (!refused(&outcome))
        outcome = needs_compile(state, job, queue);
    if (!refused(&outcome))
        follow_accounts(state, queue, job);
    return outcome;
}

static struct outcome offer(struct admission *admission, const char *name, int hops);

static struct outcome route(struct admission *admission, const struct queue *queue, int hops)
{
    struct outcome outcome =
        refuse(STATUS__NO_ROUTE, "queue %s has no route_destinations", queue->name);
    struct text reasons = {0};

    EACH_ITEM (destination, queue->record->destinations) {
        outcome = offer(admission, destination.text, hops + 1);
        if (!refused(&outcome))
            break;
        text_printf(&reasons, "%s%s: %s", reasons.size ? "; " : "", destination.text,
                    outcome.reason.text);
    }
    if (refused(&outcome) && reasons.size)
        outcome = refuse(STATUS__NO_ROUTE, "no destination of %s takes it (%s)", queue->name,
                         reasons.data);
    text_free(&reasons);
    return outcome;
}

static struct outcome check_door(struct admission *admission, const struct queue *queue, int hops)
{
    for (size_t i = 0; i < admission->tried_count; i++)
        if (admission->tried[i] == queue)
            return refuse(STATUS__NO_ROUTE, "it has been tried already");
    APPEND(admission->tried, admission->tried_count, queue);
    if (hops > MAX_HOPS)
        return refuse(STATUS__NO_ROUTE, "the route is longer than %d queues", MAX_HOPS);
    if (!queue->record->enabled)
        return refuse(STATUS__QUEUE_DISABLED, "queue %s takes no jobs until it is enabled",
                      queue->name);
    if (hops > 0 || !queue->record->from_route_only)
        return same(admission->caller->user, admission->job->owner) /* or an operator moves it */
                   ? check_access(queue->record->policy, "queue ", queue->name, admission->caller)
                   : done();
    TREE_EACH (const struct queue, other, &admission->state->queues)
        if (queue_routes(other) && list_has(other->record->destinations, queue->name))
            return refuse(STATUS__NOT_PERMITTED, "queue %s is from_route_only; submit to %s",
                          queue->name, other->name);
    return refuse(STATUS__NOT_PERMITTED, "queue %s is from_route_only, and no route leads there",
                  queue->name);
}

static struct outcome offer(struct admission *admission, const char *name, int hops)
{
    const struct queue *queue = state_queue(admission->state, name);
    JobRecord *job = admission->job;

    if (!queue)
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", name);

    struct outcome outcome = check_door(admission, queue, hops);

    if (!refused(&outcome))
        outcome = compile(admission->state, job, queue);
    if (refused(&outcome))
        return outcome;
    if (queue_routes(queue)) {
        if (hops == 0)
            wire_set(&job->first_queue, queue->name);
        outcome = check_bounds(admission->state, job, queue, NULL);
        return refused(&outcome) ? outcome : route(admission, queue, hops);
    }
    outcome = with_warning(check_size(admission, queue), outcome);
    if (!refused(&outcome))
        outcome = with_warning(check_limits(admission->state, job, queue), outcome);
    if (!refused(&outcome)) {
        wire_set(&job->queue, queue->name);
        job->partition_cpus = partition_cpus(admission->state, queue);
    }
    return outcome;
}

static struct outcome try_queue(const struct state *state, const Caller *caller, JobRecord *job,
                                const char *name)
{
    struct admission admission = {state, caller, job};

    wire_set(&job->first_queue, "");

    struct outcome outcome = offer(&admission, name, 0);

    free(admission.tried);
    return outcome;
}

/* Names a queue that would take the job as it is, if there is one that needs no more than naming.
 */
static void suggest_queue(const struct state *state, const Caller *caller, const JobRecord *job,
                          struct outcome *refusal)
{
    JobRecord *copy = wire_copy(job);

    TREE_EACH (const struct queue, queue, &state->queues) {
        if (!queue->record->from_route_only && !queue_is_elastic(queue) &&
            !same(queue->name, job->queue) &&
            try_queue(state, caller, copy, queue->name).status == STATUS__OK) {
            error_set(&refusal->reason, "%s; queue %s allows it", refusal->reason.text,
                      queue->name);
            break;
        }
    }
    wire_free(copy);
}

/* Leaves in the job's `queues` those that take it, and puts it in the first of the highest
 * priority. */
static struct outcome try_queues(const struct state *state, const Caller *caller, JobRecord *job)
{
    struct outcome outcome = refuse(STATUS__BAD_VALUE, "queues names no queue");
    const struct queue *best = NULL;
    struct text willing = {0};
    int count = 0;

    EACH_ITEM (name, job->spec->queues) {
        outcome = ++count > MAX_QUEUES
                      ? refuse(STATUS__BAD_VALUE, "a job names at most %d queues", MAX_QUEUES)
                      : try_queue(state, caller, job, name.text);
        if (outcome.status == STATUS__UNKNOWN_QUEUE || count > MAX_QUEUES) {
            best = NULL;
            break;
        }
        if (refused(&outcome))
            continue;

        const struct queue *queue = state_queue(state, job->queue);

        best = best && best->record->priority >= queue->record->priority ? best : queue;
        text_printf(&willing, "%s%s", willing.size ? "," : "", queue->name);
    }
    wire_adopt(&job->spec->queues, text_take(&willing));
    if (!best)
        return outcome;
    wire_set(&job->queue, best->name);
    job->partition_cpus = partition_cpus(state, best);
    return admit_again(state, job);
}

struct outcome admit_again(const struct state *state, JobRecord *job)
{
    const struct queue *queue = state_queue(state, job->queue);
    struct outcome outcome = compile(state, job, queue);

    return refused(&outcome) ? outcome : check_size(&(struct admission){state, .job = job}, queue);
}

struct outcome admit_job(const struct state *state, const Caller *caller, JobRecord *job)
{
    struct outcome outcome = check_access(state->server->policy, "the server", "", caller);

    if (*job->spec->queues)
        return refused(&outcome) ? outcome : try_queues(state, caller, job);
    if (!*job->queue)
        wire_set(&job->queue, state->server->default_queue);
    if (!*job->queue)
        return refuse(STATUS__NO_DEFAULT_QUEUE, "the server has no default_queue; name a queue");
    if (!refused(&outcome))
        outcome = try_queue(state, caller, job, job->queue);
    if (outcome.status == STATUS__TOO_LARGE || outcome.status == STATUS__NO_ROUTE)
        suggest_queue(state, caller, job, &outcome);
    return outcome;
}
