#include "head/agents.h"

#include <stdio.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/log.h"
#include "head/plan.h"
#include "head/proposer.h"
#include "model/apply.h"
#include "model/cluster/node.h"
#include "model/state/format.h"
#include "model/state/job_state.h"
#include "net/timer.h"

enum {
    SWEEP_MS = 250,
    SLICE_NODES = 128, /* that one turn of the loop looks at, or makes plans for */
    SLICE_PAUSE_MS = 10,
    RESTART_MS =
        1000, /* a node whose link has closed is down after this, not after a long silence */
    MAX_REPORT_BYTES = 4096, /* of a machine or an ending */
    MAX_BACKLOG_BYTES = 8 << 20,
};

struct agent_contact {
    const char *name;
    struct session *session; /* NULL until it has reported to this leader */
    Machine *machine;
    AgentRecord *record; /* NULL from release 0.1.0 */
    struct known known;
    bool registering;
    int failing; /* launches whose failure has been proposed, and not yet applied */
    bool plan_is_stale;
    bool given_up;
    bool has_arrived;
    int64_t heard_ms;
    int64_t closed_ms; /* when it lost its session, or 0 */
    int64_t down_ms;   /* since when this leader has seen it down, or 0 */
    struct tree_link link;
    struct agent_contact *next_stale;
};

struct agents {
    struct head *head;
    struct tree all; /* by name */
    struct agent_contact *stale;
    struct running_use uses;
    uint64_t *moved; /* the jobs whose uses may be over */
    size_t moved_count;
    struct timer send_plans;
    struct timer sweep;
    size_t swept;         /* of the roster */
    int64_t down_after_s; /* that the nodes have been told to ping by */
    int64_t told_ms;
    int64_t last_arrival_ms; /* of a node that this leader had yet to hear from */
};

static int64_t now_ms(const struct agents *agents)
{
    return loop_now_ms(agents->head->host->loop);
}

static struct agent_contact *agent_named(struct agents *agents, const char *name)
{
    struct agent_contact *agent = tree_find(&agents->all, &name);

    if (!agent) {
        agent = NEW(struct agent_contact);
        *agent = (struct agent_contact){copy_string(name), .heard_ms = now_ms(agents)};
        tree_insert(&agents->all, agent);
    }
    return agent;
}

static struct agent_contact *agent_of(const struct agents *agents, const struct session *session)
{
    const char *name = session ? session->peer->name : "";
    struct agent_contact *agent = tree_find(&agents->all, &name);

    return agent && agent->session == session ? agent : NULL;
}

static void replan(struct agents *agents, struct agent_contact *agent, int64_t delay_ms)
{
    if (!agent->plan_is_stale)
        LL_PREPEND2(agents->stale, agent, next_stale);
    agent->plan_is_stale = true;
    timer_within(&agents->send_plans, delay_ms);
}

/* Returns false if there is more to send. */
static bool send_plan(const struct agents *agents, struct agent_contact *agent)
{
    const struct state *state = agents->head->state;
    const struct node *node = state_node(state, agent->name);
    bool whole;

    /* Attempts belong to the boot that the state knows, and no other may run them. */
    if (!agent->session || !node || !same(node->record->machine->boot, agent->machine->boot))
        return true;
    /* An agent that has just restarted may have no record of a launch that failed, and would try it
     * again while the job goes back in line. */
    if (agent->failing > 0)
        return true;
    if (link_backlog(agent->session->link) > MAX_BACKLOG_BYTES)
        return false;

    Plan *plan = plan_new(state, node, &agents->uses, &agent->known, &whole);

    link_send(agent->session->link, &MESSAGE(PLAN, plan, plan));
    wire_free(plan);
    return whole;
}

static void send_plans(void *context)
{
    struct agents *agents = context;
    struct agent_contact *next = agents->stale;
    int sent = 0;

    while (agents->moved_count > 0) {
        uint64_t id = agents->moved[--agents->moved_count];
        const struct job *job = state_job(agents->head->state, id);

        if (!job || !job_holds_resources(record_of(job)))
            running_use_forget(&agents->uses, id);
    }
    agents->stale = NULL;
    for (struct agent_contact *agent; (agent = next); sent++) {
        next = agent->next_stale;
        agent->plan_is_stale = false;
        if (sent >= SLICE_NODES)
            replan(agents, agent, 0);
        else if (!send_plan(agents, agent))
            replan(agents, agent, SWEEP_MS);
    }
}

void agents_note_work(void *context, const struct node *node, uint64_t job_id)
{
    struct agents *agents = context;

    if (!agents->head->leading)
        return;
    replan(agents, agent_named(agents, node->name), 0);
    if (agents->moved_count == 0 || agents->moved[agents->moved_count - 1] != job_id)
        APPEND(agents->moved, agents->moved_count, job_id);
}

const struct session *agents_session(const struct agents *agents, const char *node)
{
    const struct agent_contact *agent = tree_find(&agents->all, &node);

    return agent ? agent->session : NULL;
}

const struct running_use *agents_uses(const struct agents *agents)
{
    return &agents->uses;
}

void agents_receive_use(struct agents *agents, const struct session *session, const Use *use)
{
    const struct agent_contact *agent = agent_of(agents, session);
    const struct job *job =
        agent ? running_use_note(&agents->uses, agents->head->state, agent->name, use) : NULL;

    /* The first node holds the job to what is left of its cput. */
    if (job && record_of(job)->cput_s && !same(job->allocations[0].node->name, agent->name))
        replan(agents, agent_named(agents, job->allocations[0].node->name), SWEEP_MS);
}

static void on_registered(struct head *head, const struct callback *callback,
                          const struct outcome *outcome)
{
    struct agent_contact *agent =
        agent_of(head->agents, session_find(head->sessions, callback->session));

    if (agent && !refused(outcome)) {
        log_line("node %s is up", agent->name);
        agent->registering = false;
        replan(head->agents, agent, 0);
    }
}

static void register_if_changed(struct agents *agents, struct agent_contact *agent,
                                const struct node *node)
{
    RegisterNode request = REGISTER_NODE__INIT;

    request.agent = format_has(agents->head->state, 2) ? agent->record : NULL;
    if (agent->registering ||
        (node && !node->record->down && wire_equal(node->record->machine, agent->machine) &&
         (request.agent && node->record->agent ? wire_equal(request.agent, node->record->agent)
                                               : request.agent == node->record->agent)))
        return;
    request.node = lend(agent->name);
    request.machine = agent->machine;
    agent->registering = true;
    propose(agents->head->proposer, &COMMAND(REGISTER_NODE, register_node, &request),
            (struct callback){on_registered, agent->session->serial});
}

void agents_hear(struct agents *agents, const struct session *session)
{
    struct agent_contact *agent = agent_of(agents, session);
    const struct node *node = agent ? state_node(agents->head->state, agent->name) : NULL;

    if (!node)
        return;
    agent->heard_ms = now_ms(agents);
    agent->down_ms = 0;
    register_if_changed(agents, agent, node);
}

void agents_lose(struct agents *agents, const struct session *session)
{
    struct agent_contact *agent = agent_of(agents, session);

    if (agent) {
        agent->session = NULL;
        agent->closed_ms = now_ms(agents);
    }
}

static void on_launch_failed(struct head *head, const struct callback *callback,
                             const struct outcome *outcome)
{
    struct agent_contact *agent = agent_named(head->agents, callback->name);

    (void)outcome;
    agent->failing--;
    replan(head->agents, agent, 0);
}

static void propose_failure(struct agents *agents, struct agent_contact *agent, EndAttempt *end)
{
    struct callback callback = {on_launch_failed};
    FailLaunch failure = FAIL_LAUNCH__INIT;

    snprintf(callback.name, sizeof callback.name, "%s", agent->name);
    failure.end = end;
    agent->failing++;
    propose(agents->head->proposer, &COMMAND(FAIL_LAUNCH, fail_launch, &failure), callback);
}

void agents_receive_ending(struct agents *agents, const struct session *session,
                           const AttemptReport *report)
{
    const struct job *job = state_job(agents->head->state, report->job_id);
    struct agent_contact *agent = agent_of(agents, session);
    EndAttempt end = END_ATTEMPT__INIT;

    if (!agent || !report->ending || ending__get_packed_size(report->ending) > MAX_REPORT_BYTES ||
        !job || !job_holds_resources(record_of(job)))
        return;

    Use elsewhere = running_use_sum(&agents->uses, job, agent->name);
    Ending ending = *report->ending;

    ending.cput_ms = MIN(ending.cput_ms, INT64_MAX / 2) + elsewhere.cput_ms;
    ending.mem_bytes = MIN(ending.mem_bytes, MAX_SIZE_BYTES) + elsewhere.mem_bytes;
    end.node = lend(agent->name);
    end.job_id = report->job_id;
    end.attempt = report->attempt;
    end.ending = &ending;
    ending.reason_phrase = NULL;
    if (report->launch_failed && format_has_command(agents->head->state, COMMAND__KIND_FAIL_LAUNCH))
        propose_failure(agents, agent, &end);
    else
        propose(agents->head->proposer, &COMMAND(END_ATTEMPT, end_attempt, &end),
                (struct callback){0});
}

/* An agent that listens on all its addresses is reached at the one that it has called from. */
static void complete_address(AgentRecord *record, const struct identity *peer)
{
    if (record && *record->address == ':')
        wire_adopt(&record->address,
                   format_string(strchr(peer->address, ':') ? "[%s]%.6s" : "%s%.6s", peer->address,
                                 record->address));
}

void agents_receive_report(struct agents *agents, struct session *session, const Report *report)
{
    if (!agents->head->leading)
        return;
    if (!machine_is_plausible(report->machine) ||
        machine__get_packed_size(report->machine) > MAX_REPORT_BYTES ||
        !agent_is_plausible(report->agent) ||
        (report->agent && agent_record__get_packed_size(report->agent) > MAX_REPORT_BYTES)) {
        log_line("node %s describes itself implausibly, and is cut off", session->peer->name);
        session_end(session);
        return;
    }

    struct agent_contact *agent = agent_named(agents, session->peer->name);

    /* A report that was overtaken on its way describes an agent that has since been restarted. */
    if (agent->session && agent->session->serial > session->serial) {
        session_end(session);
        return;
    }
    if (agent->session && agent->session != session)
        session_end(agent->session);
    wire_free(agent->machine);
    wire_free(agent->record);
    agent->machine = wire_copy(report->machine);
    agent->record = report->agent ? wire_copy(report->agent) : NULL;
    complete_address(agent->record, session->peer);
    agent->session = session;
    agent->registering = false;
    agent->heard_ms = now_ms(agents);
    agent->closed_ms = agent->down_ms = 0;
    if (!agent->has_arrived)
        agents->last_arrival_ms = agent->heard_ms;
    agent->has_arrived = true;
    known_from_report(&agent->known, report);

    const struct node *node = state_node(agents->head->state, agent->name);

    /* A new boot comes after the endings, since it gives up on whatever is still running. A fault
     * comes before them, so that no job is sent to the CPUs that they free. */
    if (node && same(node->record->machine->boot, agent->machine->boot))
        register_if_changed(agents, agent, node);
    for (size_t i = 0; i < report->n_attempts; i++)
        agents_receive_ending(agents, session, report->attempts[i]);
    register_if_changed(agents, agent, node);
    replan(agents, agent, 0);
}

static void report_silence(struct agents *agents, const struct node *node, bool give_up)
{
    NodeSilent silence = NODE_SILENT__INIT;

    silence.node = lend(node->name);
    silence.give_up = give_up;
    log_line("node %s %s", node->name, give_up ? "stays silent, and loses its jobs" : "is down");
    propose(agents->head->proposer, &COMMAND(NODE_SILENT, node_silent, &silence),
            (struct callback){0});
}

static void check_silence(struct agents *agents, const struct node *node)
{
    const ServerRecord *server = agents->head->state->server;
    struct agent_contact *agent = agent_named(agents, node->name);
    int64_t now = now_ms(agents);

    if (!agent->down_ms) {
        /* A leader that has only just started may need a long time to shake hands with every node.
         */
        int64_t since_ms = MAX(MAX(agent->heard_ms, agents->told_ms),
                               agent->has_arrived ? 0 : agents->last_arrival_ms);

        if (now - since_ms < 1000 * server->node_down_after_s &&
            !(agent->closed_ms && now - agent->closed_ms >= RESTART_MS))
            return;
        agent->down_ms = now;
        agent->given_up = false;
        if (!node->record->down || agent->registering)
            report_silence(agents, node, false);
    }
    if (!agent->given_up && server->node_fail_requeue_s && tree_count(&node->allocations) > 0 &&
        now - agent->down_ms >= 1000 * server->node_fail_requeue_s) {
        agent->given_up = true;
        report_silence(agents, node, true);
    }
}

/* A node is judged by a new limit only from when it is told to ping at that pace. */
static void announce_pace(struct agents *agents)
{
    int64_t down_after_s = agents->head->state->server->node_down_after_s;

    if (down_after_s == agents->down_after_s)
        return;
    agents->down_after_s = down_after_s;
    agents->told_ms = now_ms(agents);
    sessions_announce(agents->head->sessions);
}

static void sweep(void *context)
{
    struct agents *agents = context;
    const struct state *state = agents->head->state;
    size_t count = tree_count(&state->nodes);

    announce_pace(agents);
    for (int i = 0; i < SLICE_NODES && agents->swept < count; i++)
        check_silence(agents, state->roster[agents->swept++]);
    if (agents->swept >= count)
        agents->swept = 0;
    timer_set(&agents->sweep, agents->swept ? SLICE_PAUSE_MS : SWEEP_MS);
}

struct agents *agents_new(struct head *head)
{
    struct agents *agents = NEW(struct agents);

    *agents =
        (struct agents){head, TREE(struct agent_contact, link, by_text), .uses = running_use_new()};
    timer_init(&agents->send_plans, head->host->loop, send_plans, agents);
    timer_init(&agents->sweep, head->host->loop, sweep, agents);
    return agents;
}

void agents_reset(struct agents *agents)
{
    for (struct agent_contact *agent; (agent = tree_pop(&agents->all)); free(agent)) {
        free((char *)agent->name);
        free(agent->known.attempts);
        wire_free(agent->machine);
        wire_free(agent->record);
    }
    agents->stale = NULL;
    running_use_clear(&agents->uses);
    timer_stop(&agents->sweep);
    if (!agents->head->leading)
        return;
    agents->down_after_s = agents->head->state->server->node_down_after_s;
    timer_set(&agents->sweep, SWEEP_MS);
}
