#include "head/tasks.h"

#include <signal.h>
#include <utlist.h>

#include "base/alloc.h"
#include "head/agents.h"
#include "head/proposer.h"
#include "model/apply.h"
#include "model/cluster/token.h"
#include "model/jobs/history.h"
#include "model/jobs/job.h"
#include "model/jobs/steps.h"
#include "net/timer.h"

enum {
    MAX_BACKLOG_BYTES = 4 << 20, /* on either link; calls past it are made again */
    TICKET_MS = 10000,           /* longer than any caller waits before it calls again */
};

/* A call that has gone to a node, and has not been answered. */
struct ticket {
    uint64_t high, low;
    uint64_t node, caller; /* their sessions */
    uint64_t request;      /* the caller's serial for it */
    int64_t expires_ms;
    struct tree_link link;
    struct ticket *prev, *next;
};

struct task_router {
    struct head *head;
    struct tree tickets;   /* by `high` */
    struct ticket *oldest; /* the same */
    struct timer expiry;
};

/* A call on its way through. */
struct transit {
    struct task_router *tasks;
    const struct session *from;
    uint64_t request;
    TaskCall call;
};

static void drop_ticket(struct task_router *tasks, struct ticket *ticket)
{
    tree_remove(&tasks->tickets, ticket);
    DL_DELETE(tasks->oldest, ticket);
    free(ticket);
}

static void expire_tickets(void *context)
{
    struct task_router *tasks = context;
    int64_t now_ms = loop_now_ms(tasks->head->host->loop);

    while (tasks->oldest && tasks->oldest->expires_ms <= now_ms)
        drop_ticket(tasks, tasks->oldest);
    if (tasks->oldest)
        timer_set(&tasks->expiry, tasks->oldest->expires_ms - now_ms);
}

struct task_router *tasks_new(struct head *head)
{
    struct task_router *tasks = NEW(struct task_router);

    *tasks = (struct task_router){head, TREE(struct ticket, link, by_number)};
    timer_init(&tasks->expiry, head->host->loop, expire_tickets, tasks);
    return tasks;
}

void tasks_reset(struct task_router *tasks)
{
    while (tasks->oldest)
        drop_ticket(tasks, tasks->oldest);
}

static void issue_ticket(struct transit *transit, const struct session *node)
{
    struct task_router *tasks = transit->tasks;
    struct loop *loop = tasks->head->host->loop;
    struct ticket *ticket = NEW(struct ticket);

    *ticket = (struct ticket){.low = loop_random(loop),
                              node->serial,
                              transit->from->serial,
                              transit->request,
                              loop_now_ms(loop) + TICKET_MS};
    do
        ticket->high = loop_random(loop);
    while (tree_find(&tasks->tickets, ticket));
    tree_insert(&tasks->tickets, ticket);
    DL_APPEND(tasks->oldest, ticket);
    timer_within(&tasks->expiry, TICKET_MS);
    transit->call.ticket_high = ticket->high;
    transit->call.ticket_low = ticket->low;
}

static struct outcome forward(struct transit *transit, const char *node)
{
    const struct session *session = agents_session(transit->tasks->head->agents, node);

    if (!session || link_backlog(session->link) > MAX_BACKLOG_BYTES)
        return refuse(STATUS__BUSY, "node %s is not in touch", node);
    issue_ticket(transit, session);
    link_send(session->link, &MESSAGE(TASK_CALL, task_call, &transit->call));
    return done();
}

static struct outcome call_task(struct transit *transit, const struct job *job)
{
    const struct state *state = transit->tasks->head->state;
    TaskCall *call = &transit->call;
    const struct node *node = state_node(state, call->node);
    bool is_suspended = record_of(job)->state == JOB_STATE__SUSPENDED;

    /* An interactive job waits again if its node could not launch it, and so does its terminal. */
    if (!job_holds_resources(record_of(job)))
        return refuse(record_of(job)->failed_launches && record_of(job)->spec->interactive
                          ? STATUS__BUSY
                          : STATUS__BAD_STATE,
                      "job %s is not running", name_of(state, record_of(job)).text);
    if (*call->node && (!node || !tree_find(&node->allocations, job)))
        return refuse(STATUS__UNKNOWN_NODE, "%.64s is not one of the job's nodes", call->node);

    /* A shepherd sees to these two itself, unless it is of release 0.1.0. */
    if (is_suspended && call->program)
        return refuse(STATUS__BUSY, "job %s is suspended", name_of(state, record_of(job)).text);
    if (is_suspended && call->signal == SIGCONT)
        call->signal = 0;
    call->job_id = job->id;
    call->attempt = record_of(job)->attempt->number;
    return forward(transit, node ? node->name : job->allocations[0].node->name);
}

/* Anyone may, and so nothing else of the call goes on. */
static struct outcome list_running_steps(struct transit *transit, const struct job *job)
{
    transit->call = (TaskCall)TASK_CALL__INIT;
    transit->call.lists_steps = true;
    return call_task(transit, job);
}

static struct outcome read_output(struct transit *transit, const JobRecord *job)
{
    const struct head *head = transit->tasks->head;
    TaskCall *call = &transit->call;
    bool is_stderr = job->spec->join == JOIN__SEPARATE ? call->n_offsets > 1
                                                       : job->spec->join == JOIN__INTO_STDERR;
    LaunchedJob owner = LAUNCHED_JOB__INIT;

    if (job->attempt->n_shares == 0)
        return refuse(STATUS__BAD_STATE,
                      job->array ? "name one of the array's elements" : "the job has not started");
    owner.owner = job->owner;
    owner.uid = job->uid;
    owner.group = job->spec->group;
    owner.output_path = job_expand_path(head->state, job,
                                        is_stderr ? job->spec->error_path : job->spec->output_path);
    call->owner = &owner;

    struct outcome outcome = forward(transit, job->attempt->shares[0]->node);

    call->owner = NULL;
    free(owner.output_path);
    return outcome;
}

struct outcome tasks_forward(struct task_router *tasks, const struct session *from,
                             const Request *request)
{
    const struct head *head = tasks->head;
    const Caller *caller;
    TokenRecord *token;
    struct outcome outcome =
        identify(head->state, request->caller, head_now_ms(head), &caller, &token);
    struct job *job = NULL;
    struct transit transit = {tasks, from, request->serial, *request->task};

    if (!refused(&outcome))
        outcome = job_find(head->state, transit.call.job, &job);

    JobRecord *finished =
        outcome.status == STATUS__JOB_FINISHED && !transit.call.task && !transit.call.lists_steps
            ? history_load(head->state, outcome.job_id)
            : NULL;
    const JobRecord *record = job ? record_of(job) : finished;

    transit.call.owner = NULL;

    /* Not even a manager may act as a user, unless it is root. */
    if (job && transit.call.lists_steps)
        outcome = list_running_steps(&transit, job);
    else if (record && !same(caller->user, record->owner) && (caller->uid != 0 || caller->on_node))
        outcome = refuse(STATUS__NOT_PERMITTED, "job %s belongs to %s",
                         name_of(head->state, record).text, record->owner);
    else if (record)
        outcome =
            job && transit.call.task ? call_task(&transit, job) : read_output(&transit, record);
    wire_free(finished);
    wire_free(token);
    return outcome;
}

void tasks_answer(struct task_router *tasks, const struct session *node, TaskAnswer *answer)
{
    const struct head *head = tasks->head;
    struct ticket *ticket = tree_find(&tasks->tickets, &answer->ticket_high);
    Reply reply = REPLY__INIT;

    if (answer->use)
        agents_receive_use(head->agents, node, answer->use);
    if (!ticket || ticket->low != answer->ticket_low || ticket->node != node->serial)
        return;

    const struct session *to = session_find(head->sessions, ticket->caller);

    reply.status = answer->status;
    reply.text = answer->text;
    reply.task = answer;
    if (to && link_backlog(to->link) <= MAX_BACKLOG_BYTES)
        sessions_reply(head->sessions, ticket->caller, ticket->request, &reply);
    drop_ticket(tasks, ticket);
}

void tasks_record_steps(struct task_router *tasks, const struct session *node, StepBatch *batch)
{
    struct head *head = tasks->head;
    RecordSteps command = RECORD_STEPS__INIT;

    command.node = lend(node->peer->name);
    command.batch = batch;
    if (head->leading && format_has_command(head->state, COMMAND__KIND_RECORD_STEPS) &&
        steps_are_news(head->state, &command))
        propose(head->proposer, &COMMAND(RECORD_STEPS, record_steps, &command),
                (struct callback){0});
}
