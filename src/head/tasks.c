#include "head/tasks.h"

#include "base/alloc.h"
#include "head/agents.h"
#include "model/caller.h"
#include "model/history.h"
#include "model/job.h"
#include "model/token.h"

enum {
    MAX_BACKLOG_BYTES = 4 << 20 /* on either link; calls past it are made again */
};

static struct outcome forward(struct head *head, TaskCall *call, const char *node)
{
    const struct session *session = agents_session(head->agents, node);

    if (!session || link_backlog(session->link) > MAX_BACKLOG_BYTES)
        return refuse(STATUS__BUSY, "node %s is not in touch", node);
    link_send(session->link, &MESSAGE(TASK_CALL, task_call, call));
    return done();
}

static struct outcome call_task(struct head *head, const struct job *job, TaskCall *call)
{
    const struct node *node = state_node(head->state, call->node);

    if (!job_holds_resources(job->record))
        return refuse(STATUS__BAD_STATE, "job %s is not running",
                      name_of(head->state, job->record).text);
    if (*call->node && (!node || !tree_find(&node->allocations, job)))
        return refuse(STATUS__UNKNOWN_NODE, "%.64s is not one of the job's nodes", call->node);
    call->job_id = job->id;
    call->attempt = job->record->attempt;
    return forward(head, call, node ? node->name : job->allocations[0].node->name);
}

static struct outcome read_output(struct head *head, const JobRecord *job, TaskCall *call)
{
    bool is_stderr = same(job->join, "n") ? call->n_offsets > 1 : same(job->join, "eo");
    JobRecord owner = JOB_RECORD__INIT;

    if (job->n_shares == 0)
        return refuse(STATUS__BAD_STATE,
                      job->array ? "name one of the array's elements" : "the job has not started");
    owner.owner = job->owner;
    owner.uid = job->uid;
    owner.group = job->group;
    owner.output_path =
        job_expand_path(head->state, job, is_stderr ? job->error_path : job->output_path);
    call->owner = &owner;

    struct outcome outcome = forward(head, call, job->shares[0]->node);

    call->owner = NULL;
    free(owner.output_path);
    return outcome;
}

struct outcome tasks_forward(struct head *head, const struct session *from, const Request *request)
{
    const Caller *caller;
    TokenRecord *token;
    struct outcome outcome =
        identify(head->state, request->caller, head_now_ms(head), &caller, &token);
    struct job *job = NULL;
    TaskCall call = *request->task;

    if (!refused(&outcome))
        outcome = job_find(head->state, call.job, &job);

    JobRecord *finished = outcome.status == STATUS__JOB_FINISHED && !call.task
                              ? history_load(head->state, outcome.job_id)
                              : NULL;
    const JobRecord *record = job ? job->record : finished;

    call.session = from->serial;
    call.serial = request->serial;
    call.owner = NULL;

    /* Not even a manager may act as a user, unless it is root. */
    if (record && !same(caller->user, record->owner) && (caller->uid != 0 || caller->on_node))
        outcome = refuse(STATUS__NOT_PERMITTED, "job %s belongs to %s",
                         name_of(head->state, record).text, record->owner);
    else if (record)
        outcome = job && call.task ? call_task(head, job, &call) : read_output(head, record, &call);
    wire_free(finished);
    wire_free(token);
    return outcome;
}

void tasks_answer(struct head *head, const struct session *node, TaskAnswer *answer)
{
    const struct session *to = session_find(head->sessions, answer->session);
    Reply reply = REPLY__INIT;

    if (answer->use)
        agents_receive_use(head->agents, node, answer->use);
    reply.serial = answer->serial;
    reply.status = answer->status;
    reply.text = answer->text;
    reply.task = answer;
    if (to && link_backlog(to->link) <= MAX_BACKLOG_BYTES)
        link_send(to->link, &MESSAGE(REPLY, reply, &reply));
}
