#include "sched/explain.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/cluster/lease.h"
#include "model/jobs/pending_queue.h"
#include "model/placement/shortage.h"
#include "model/state/job_id.h"

enum {
    MAX_NODES_NAMED = 3
};

struct explainer *explainer_new(const struct state *state, int64_t now_ms)
{
    struct explainer *explainer = NEW(struct explainer);

    explainer->state = state;
    explainer->now_ms = now_ms;
    if (any_queue_is_multifactor(state))
        ranking_renew(state, now_ms);
    pending_queue_refresh(state);
    return explainer;
}

void explainer_free(struct explainer *explainer)
{
    if (!explainer)
        return;
    if (explainer->actual.state)
        pass_end(&explainer->actual);
    if (explainer->outlook.state)
        pass_end(&explainer->outlook);
    text_free(&explainer->reason);
    free(explainer);
}

struct pass *actual_pass(struct explainer *explainer)
{
    if (!explainer->actual.state) {
        pass_begin(&explainer->actual, explainer->state, explainer->now_ms, STARTS_ALL);
        pass_plan_top_jobs(&explainer->actual, 10 * (int64_t)SLICE_WORK);
    }
    return &explainer->actual;
}

static struct pass *outlook_pass(struct explainer *explainer)
{
    if (!explainer->outlook.state) {
        pass_begin(&explainer->outlook, explainer->state, explainer->now_ms, STARTS_ALL);
        explainer->outlook.depth = SIZE_MAX;
        pass_plan_top_jobs(&explainer->outlook, 2 * (int64_t)SLICE_WORK);
    }
    return &explainer->outlook;
}

static const struct start *start_of(const struct pass *pass, const struct job *job)
{
    for (size_t i = 0; i < pass->start_count; i++)
        if (pass->starts[i].job == job)
            return &pass->starts[i];
    return NULL;
}

/* In strict order nothing starts before what is ahead of it. */
static int64_t planned_ms(const struct pass *pass, const struct job *job)
{
    const struct top_job *own = top_job_of(pass, job->id);
    int64_t start_ms = own ? own->start_ms : start_of(pass, job) ? pass->now_ms : NEVER;

    for (size_t i = 0; i < pass->top_jobs.count && pass->state->server->backfill_depth == 0; i++) {
        const struct top_job *other = &pass->top_jobs.all[i];

        if (competes(job, other) && (own ? other < own : other->job->id < job->id))
            start_ms = MAX(start_ms, other->start_ms);
    }
    return start_ms;
}

/* When enough of the jobs that count against its limits will have ended. */
static int64_t within_limits_ms(const struct pass *pass, const struct job *job)
{
    struct limit_check limit_check = limit_check_new(pass->state);
    int64_t time_ms = NEVER;

    TREE_EACH (const struct job, other, &pass->state->holding) {
        if (other->end_ms == NEVER || limits_allow(&limit_check, LIMIT__RULE__RUN, job, NULL, NULL))
            break;
        limit_check_add(&limit_check, other, &other->fit, -1);
        if (limits_allow(&limit_check, LIMIT__RULE__RUN, job, NULL, NULL))
            time_ms = MAX(other->end_ms, pass->now_ms);
    }
    limit_check_free(&limit_check);
    return time_ms;
}

static int64_t estimate_ms(struct explainer *explainer, const struct job *job, enum blocker blocker)
{
    const struct pass *pass = actual_pass(explainer);

    if (blocker == ITS_RESERVATION) {
        const struct reservation *own = reservation_of(pass->state, record_of(job));

        return own && own->record->start_ms > pass->now_ms ? own->record->start_ms : NEVER;
    }
    if (!job->shape || (blocker != A_LIMIT && blocker < BUSY_NODES))
        return NEVER;
    if (blocker == A_LIMIT)
        return job == job->shape->first ? within_limits_ms(pass, job) : NEVER;
    return planned_ms(top_job_of(pass, job->id) ? pass : outlook_pass(explainer), job);
}

static const struct job *first_planned_before(const struct pass *pass, const struct job *job)
{
    for (size_t i = 0; i < pass->top_jobs.count && pass->top_jobs.all[i].job != job; i++)
        if (competes(job, &pass->top_jobs.all[i]))
            return pass->top_jobs.all[i].job;
    return NULL;
}

static void rule_on(struct pass *pass, const struct job *job, struct ruling *ruling)
{
    const struct top_job *own = top_job_of(pass, job->id);
    const struct start *start = start_of(pass, job);

    if (start && !own)
        *ruling = (struct ruling){STARTS, {.backfilled_past = start->backfilled_past}};
    else if (own)
        *ruling = (struct ruling){own->verdict, .blocking_job = own->blocking_job};
    else if (job->shape)
        judge(pass, job, ruling);
    else
        judge_resume(pass, job, ruling);
}

static enum blocker lack_of_room(struct pass *pass, const struct job *job)
{
    if (!job->shape)
        return BUSY_NODES;
    if (queue_is_elastic(job->queue)) {
        struct demand demand = demand_of(pass->state, job->queue);
        bool is_coming = demand.new_nodes > 0;

        for (size_t i = 0; i < pass->room.count; i++)
            is_coming |= demand.needed[i] && !pass->room.nodes[i]->in_service;
        free(demand.needed);
        if (is_coming)
            return PROVISIONING;
    }
    struct fit_request request = fit_request_of(pass->state, record_of(job), job->queue);

    return fit_exists(&request, empty_room(pass)) ? BUSY_NODES : MISSING_NODES;
}

static struct wait_reason find_wait(struct explainer *explainer, const struct job *job,
                                    bool estimates)
{
    static const enum blocker blockers[] = {
        [STARTS] = NOTHING,           [QUEUE_STOPPED] = STOPPED_QUEUE, [OVER_LIMIT] = A_LIMIT,
        [SHUT_OUT] = ITS_RESERVATION, [NO_ROOM] = BUSY_NODES,          [RESERVED] = A_RESERVATION,
        [FAR_APART] = SWITCHES,       [CLAIMED] = A_SUSPENDED_JOB,     [WOULD_DELAY] = A_TOP_JOB,
    };
    const struct state *state = explainer->state;
    struct ruling ruling;

    if (!state->server->scheduling)
        return (struct wait_reason){SCHEDULING_OFF, .start_ms = NEVER};

    if (record_of(job)->attempt->paused)
        return (struct wait_reason){PAUSED, .start_ms = NEVER};

    struct pass *pass = actual_pass(explainer);

    rule_on(pass, job, &ruling);

    struct wait_reason wait = {blockers[ruling.verdict], ruling.blocking_job, ruling.breach};
    unsigned kind = ruling.verdict == STARTS && ruling.start.backfilled_past ? STARTS_BACKFILL
                                                                             : STARTS_IN_ORDER;

    if (state->server->backfill_depth == 0 && job->shape &&
        (kind == STARTS_BACKFILL || ruling.verdict == WOULD_DELAY)) {
        wait = (struct wait_reason){STRICT_ORDER, first_planned_before(pass, job)};
        kind = STARTS_IN_ORDER;
    }
    if (wait.blocker == BUSY_NODES)
        wait.blocker = lack_of_room(pass, job);
    if (wait.blocker == ITS_RESERVATION || wait.blocker == A_RESERVATION)
        diagnose_closure(pass, job, &wait);
    if (wait.blocker == NOTHING)
        wait.start_ms = explainer->now_ms;
    else
        wait.start_ms = estimates ? estimate_ms(explainer, job, wait.blocker) : NEVER;
    wait.start_ms = next_start_ms(state, kind, wait.start_ms);
    if (wait.blocker == NOTHING && wait.start_ms > explainer->now_ms)
        wait.blocker = NEXT_CYCLE;
    ruling_free(&ruling);
    return wait;
}

struct wait_reason diagnose(struct explainer *explainer, const struct job *job)
{
    return find_wait(explainer, job, true);
}

static void tell_missing_nodes(struct text *to, struct pass *pass,
                               const struct fit_request *request)
{
    size_t missing = 0;
    size_t present = 0;
    struct text names = {0};

    for (size_t i = 0; i < pass->room.count; i++) {
        const struct node *node = pass->room.nodes[i];

        present += node_serves(node, request->partition) && node->in_service;
        if (node_serves(node, request->partition) && !node->in_service &&
            missing++ < MAX_NODES_NAMED)
            text_printf(&names, "%s %s", names.size ? "," : "; out of service:", node->name);
    }
    if (present == 0) {
        text_printf(to, "No node %sis in service",
                    missing < pass->room.count ? "of its queue " : "");
    } else {
        text_printf(to, "The nodes in service are too small even when empty: ");
        explain_shortage(to, request, empty_room(pass));
    }
    text_printf(to, "%s", text_string(&names));
    if (missing > MAX_NODES_NAMED)
        text_printf(to, " and %zu more", missing - MAX_NODES_NAMED);
    text_free(&names);
}

static void tell_planned_time(struct text *to, const struct top_job *top)
{
    if (top->start_ms == NEVER)
        text_printf(to, "when jobs that have no walltime end");
    else
        text_printf(to, "by %s", show_utc(top->start_ms).text);
}

static void tell_no_room(struct text *to, const struct pass *pass, const struct job *job,
                         const struct fit_request *request)
{
    const struct top_job *own = top_job_of(pass, job->id);

    text_printf(to, "Insufficient amount of free resource: ");
    explain_shortage(to, request, &pass->room);
    if (own) {
        text_printf(to, first_planned_before(pass, job) ? "; it has a reservation, and starts "
                                                        : "; it is first in line, and starts ");
        tell_planned_time(to, own);
    }
}

static void tell_conflict(struct text *to, const struct pass *pass, const struct job *blocking_job)
{
    const struct top_job *top = top_job_of(pass, blocking_job->id);

    text_printf(to, "Job would delay the reservation of %s, which starts ",
                job_name(pass->state, blocking_job->id).text);
    tell_planned_time(to, top);
}

static void tell_provisioning(struct text *to, const struct state *state, const struct queue *queue)
{
    int64_t coming = 0;

    TREE_EACH (const struct node, node, &state->nodes)
        coming += node->queue == queue && node->record->lease &&
                  node->record->lease->phase < LEASE__PHASE__IN_USE;
    if (!*POLICY_TEXT(state, queue, provision_command))
        text_printf(to, "Queue %s needs nodes, and has no provision_command to order them with",
                    queue->name);
    else
        text_printf(to,
                    "Nodes are being provisioned for queue %s: %" PRId64
                    " on order, and it may lease %" PRId64 " more",
                    queue->name, coming, lease_headroom(state, queue));
    if (*queue->record->provision_failure)
        text_printf(to, "; the last one failed: %s", queue->record->provision_failure);
}

static void tell_limit(struct text *to, const struct pass *pass, const struct job *job,
                       const struct breach *breach)
{
    struct limit_check limit_check = limit_check_new(pass->state);

    text_printf(to, "A limit is reached: ");
    tell_breach(to, breach, pass->now_ms);
    if (!breach->on_node && limits_allow(&limit_check, LIMIT__RULE__RUN, job, NULL, NULL))
        text_printf(to, ", counting the jobs ahead of it that have been promised their room");
    limit_check_free(&limit_check);
}

void tell_wait(struct text *to, struct explainer *explainer, const struct job *job,
               const struct wait_reason *wait)
{
    const struct state *state = explainer->state;
    struct fit_request request = fit_request_of(state, record_of(job), job->queue);
    struct pass *pass = &explainer->actual;

    switch (wait->blocker) {
    case NOTHING:
        text_printf(to, "Job is about to %s", job->shape ? "start" : "resume");
        break;
    case NEXT_CYCLE:
        text_printf(to, "Job waits for the scheduling cycle at %s", show_utc(wait->start_ms).text);
        break;
    case SCHEDULING_OFF:
        text_printf(to, "Scheduling is turned off");
        break;
    case PAUSED:
        text_printf(to, "An operator has suspended it");
        break;
    case STOPPED_QUEUE:
        text_printf(to, "Queue not started: %s", stopped_queue_of(state, job)->name);
        break;
    case A_LIMIT:
        tell_limit(to, pass, job, &wait->breach);
        break;
    case PROVISIONING:
        tell_provisioning(to, state, job->queue);
        break;
    case MISSING_NODES:
        tell_missing_nodes(to, pass, &request);
        break;
    case BUSY_NODES:
        if (job->shape)
            tell_no_room(to, pass, job, &request);
        else
            text_printf(to, "It resumes when its CPUs are free again on the nodes where it was");
        break;
    case ITS_RESERVATION:
    case A_RESERVATION:
    case MAINTENANCE:
    case SWITCHES:
        tell_closure(to, pass, job, wait);
        break;
    case A_SUSPENDED_JOB:
        text_printf(to, "The free CPUs are kept for job %s, which is suspended and resumes first",
                    job_name(state, wait->blocking_job->id).text);
        break;
    case A_TOP_JOB:
        tell_conflict(to, pass, wait->blocking_job);
        break;
    case STRICT_ORDER:
        text_printf(
            to,
            "Job %s is ahead of it and waits for room, and with backfill_depth 0 nothing overtakes",
            job_name(state, wait->blocking_job->id).text);
        break;
    }
}

const char *blocker_name(enum blocker blocker)
{
    static const char *const names[] = {
        [NOTHING] = "none",
        [PAUSED] = "operator",
        [NEXT_CYCLE] = "cycle",
        [SCHEDULING_OFF] = "scheduling_off",
        [STOPPED_QUEUE] = "queue_stopped",
        [A_LIMIT] = "limit",
        [PROVISIONING] = "provisioning",
        [MISSING_NODES] = "nodes_out_of_service",
        [BUSY_NODES] = "resources",
        [ITS_RESERVATION] = "own_reservation",
        [A_RESERVATION] = "advance_reservation",
        [MAINTENANCE] = "maintenance",
        [SWITCHES] = "switches",
        [A_SUSPENDED_JOB] = "suspended_job",
        [A_TOP_JOB] = "reservation",
        [STRICT_ORDER] = "strict_order",
    };

    return names[blocker];
}

void explainer_begin_slice(struct explainer *explainer)
{
    explainer->work = 0;
}

bool explainer_is_spent(const struct explainer *explainer)
{
    return explainer->work > SLICE_WORK;
}

static struct outlook outlook_of(const struct wait_reason *wait, const char *why)
{
    struct outlook outlook = {why, *why ? wait->start_ms : NEVER, blocker_name(wait->blocker)};

    if (wait->blocker == A_LIMIT)
        memcpy(outlook.limit, breach_code(&wait->breach).text, sizeof outlook.limit);
    return outlook;
}

struct outlook explain_blocker(struct explainer *explainer, const struct job *job)
{
    struct wait_reason wait = find_wait(explainer, job, false);

    return outlook_of(&wait, "");
}

struct outlook explain_wait(struct explainer *explainer, const struct job *job)
{
    struct wait_reason wait = diagnose(explainer, job);

    explainer->work += 2 * (int64_t)tree_count(&explainer->state->nodes);
    text_clear(&explainer->reason);
    tell_wait(&explainer->reason, explainer, job, &wait);
    if (wait.blocker == A_TOP_JOB && job->shape)
        tell_walltime_that_fits(&explainer->reason, actual_pass(explainer), job, wait.blocking_job,
                                "; with ", " it could start now");
    return outlook_of(&wait, text_string(&explainer->reason));
}
