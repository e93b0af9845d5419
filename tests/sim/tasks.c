/* tasks.c - users' calls to tasks, and the shepherds that answer them. Each task has an exit status
 * of its own, so an answer that goes astray is seen. */

#include <inttypes.h>

#include "base/alloc.h"
#include "base/socket.h"
#include "model/jobs/steps.h"
#include "model/state/job_id.h"
#include "sim/sim.h"
#include "wire/frame.h"

struct listener {
    struct link *link;
    uint64_t task;
};

static int64_t status_of(uint64_t task)
{
    return (int64_t)(task % 1000003);
}

static void answer(void *context)
{
    struct listener *listener = context;
    TaskAnswer answer = TASK_ANSWER__INIT;

    answer.ended = true;
    answer.exit_status = status_of(listener->task);
    link_send(listener->link, &MESSAGE(TASK_ANSWER, task_answer, &answer));
    link_close(listener->link);
    free(listener);
}

static void on_call(void *unused, struct link *link, Message *message)
{
    struct listener *listener = NEW(struct listener);

    (void)unused;
    *listener = (struct listener){link, message->task_call->task};
    later(NULL, between(0, 1500), answer, listener);
}

static void on_agent_gone(void *unused, struct link *link, bool refused, const char *why)
{
    (void)unused, (void)link, (void)refused, (void)why;
}

__typeof__(unix_connect) __wrap_unix_connect;

int __wrap_unix_connect(const char *path)
{
    (void)path;
    return 0;
}

struct link *link_adopt(struct loop *loop, int fd, const struct link_handlers *handlers,
                        void *context)
{
    static const struct link_handlers shepherd = {NULL, on_call, on_agent_gone};

    (void)loop, (void)fd;
    return connect_process(handlers, context, &shepherd);
}

static void judge(const Request *request, const Reply *reply)
{
    if (reply->status != STATUS__OK)
        return;
    if (!reply->task || reply->task->exit_status != status_of(request->task->task))
        violation("task %" PRIu64 " has got another's answer", request->task->task);
    cover(leading_box() ? "calls to tasks answered" : "calls to tasks answered with no leader");
}

/* A node that holds the job has no need of the leader, unless a firewall is in the way. */
static void judge_direct(const Request *request, const Reply *reply)
{
    judge(request, reply);
    if (reply->status == STATUS__OK && !reply->task->route)
        cover("calls to tasks that passed no head");
    else if (reply->status == STATUS__OK)
        cover("calls to tasks that fell back to the leader");
}

static void call_some(struct box *relay, const char *job, const char *node,
                      void (*judge_reply)(const Request *, const Reply *))
{
    Request request = REQUEST__INIT;
    TaskCall call = TASK_CALL__INIT;

    call.job = lend(job);
    call.node = lend(node);
    call.listens = true;
    request.kind_case = REQUEST__KIND_TASK;
    request.task = &call;
    for (int64_t count = between(1, 4); count > 0; count--) {
        call.task = random_bits() | 1;
        send_unawaited(relay, request, judge_reply);
    }
}

void start_some_task(void)
{
    const struct box *leader = leading_box();
    const struct job *job = leader ? tree_first(&leader->head->state->holding) : NULL;
    struct box *node = some_box(ROLE_NODE);
    const Crew *crew = crew_on(node);

    if (job)
        call_some(some_box(ROLE_LOGIN), job_name(leader->head->state, job->id).text, "", judge);
    if (crew)
        call_some(node, crew->job_name, crew->nodes[crew->n_nodes - 1], judge_direct);
}

static int64_t step_count(uint64_t job_id)
{
    return (int64_t)(job_number(job_id) % 4);
}

/* Each is told of twice, as it begins and as it ends. Their numbers lie on different pages. */
StepBatch *steps_of(uint64_t job_id, int64_t attempt, int64_t number)
{
    if (number >= 2 * step_count(job_id))
        return NULL;

    StepBatch *batch = WIRE_NEW(step_batch);
    StepRecord *step = WIRE_NEW(step_record);

    step->number = number / 2 * 70;
    step->end = number % 2 ? STEP_RECORD__END__TASKS_EXITED : STEP_RECORD__END__STILL_RUNNING;
    step->exit_status = number % 2 ? attempt + step->number : 0;
    step->use = WIRE_NEW(step_use);
    APPEND(batch->steps, batch->n_steps, step);
    return batch;
}

/* A job whose own end has arrived has all the steps of its last attempt, each once and ended. */
void check_steps(const struct state *state, const JobRecord *job)
{
    const Ending *ending = job->attempt->ending;
    uint64_t page = 0;
    int64_t count = 0;

    if (!ending || ending->cause != ENDING__CAUSE__EXITED || ending->stopped || !has_had_steps(job))
        return;
    for (StepBatch *steps; (steps = steps_load(state, job, &page)); page++, wire_free(steps))
        for (size_t i = 0; i < steps->n_steps; i++, count++)
            if (steps->steps[i]->exit_status != job->attempt->number + 70 * count)
                violation("step %" PRId64 " of job %" PRIu64 " is not as it ended", count, job->id);
    if (count != step_count(job->id))
        violation("job %" PRIu64 " has %" PRId64 " steps on record", job->id, count);
    if (count > 0)
        cover("jobs whose steps are all on record");
}
