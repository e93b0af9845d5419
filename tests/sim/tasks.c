/* tasks.c - users' calls to tasks, and the shepherds that answer them. Each task has an exit status
 * of its own, so an answer that goes astray is seen. */

#include <inttypes.h>

#include "base/alloc.h"
#include "base/socket.h"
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
    cover("calls to tasks answered");
}

void start_some_task(void)
{
    const struct box *leader = leading_box();
    const struct job *job = leader ? tree_first(&leader->head->state->holding) : NULL;
    Request request = REQUEST__INIT;
    TaskCall call = TASK_CALL__INIT;

    if (!job)
        return;

    struct job_name name = job_name(leader->head->state, job->id);

    call.job = name.text;
    call.listens = true;
    request.kind_case = REQUEST__KIND_TASK;
    request.task = &call;
    for (int64_t count = between(1, 4); count > 0; count--) {
        call.task = random_bits() | 1;
        send_unawaited(request, judge);
    }
}
