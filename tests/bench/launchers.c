#include "bench/launchers.h"

#include <sys/socket.h>

#include "agent/task_proxy.h"
#include "base/address.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/socket.h"
#include "base/units.h"
#include "step/branches.h"
#include "step/messages.h"
#include "step/ranks.h"

/* A node has one at a time. */
struct pretended_launcher {
    struct fleet_node *node;
    struct shortcuts *shortcuts;
    uint64_t task;
    char *job;
    struct text said;      /* to its parent, from the start */
    struct link *listener; /* the parent's call, while that waits */
    uint64_t listener_offset;
    struct pretended_branch {
        char *node;
        uint64_t task, offset;
    } branches[MAX_BRANCHES];
    size_t branch_count, open_branches;
};

enum {
    UNAWAITED = MAX_BRANCHES /* the serial of a call whose answer is of no use */
};

static struct pretended_launcher *launchers;

static void answer(struct link *link, TaskAnswer *reply)
{
    link_send(link, &MESSAGE(TASK_ANSWER, task_answer, reply));
}

/* It is over once all beneath it are, and until then says only that it has begun. */
static void tell_listener(struct pretended_launcher *launcher)
{
    TaskAnswer reply = TASK_ANSWER__INIT;
    ProtobufCBinaryData output = {launcher->said.size - launcher->listener_offset,
                                  (uint8_t *)launcher->said.data + launcher->listener_offset};

    reply.ended = launcher->listener_offset > 0;
    if (!launcher->listener || (reply.ended && launcher->open_branches))
        return;
    reply.output = &output;
    reply.n_output = 1;
    answer(launcher->listener, &reply);
    launcher->listener = NULL;
}

static void call_branch(struct pretended_launcher *launcher, uint64_t serial, TaskCall call)
{
    Caller caller = CALLER__INIT;
    Request request = REQUEST__INIT;
    Route route = ROUTE__INIT;

    caller.user = "nobody";
    request.serial = serial;
    request.caller = &caller;
    request.kind_case = REQUEST__KIND_TASK;
    request.task = &call;
    if (!shortcuts_find(launcher->shortcuts, &request, &route))
        die(EXIT_FAILURE, "no way to %s", call.node);
    shortcuts_send(launcher->shortcuts, &request, &route);
}

static void listen_to_branch(struct pretended_launcher *launcher, uint64_t number, TaskCall call)
{
    uint64_t offsets[] = {launcher->branches[number].offset, 0};

    call.listens = true;
    call.offsets = offsets;
    call.n_offsets = COUNT(offsets);
    call_branch(launcher, number, call);
}

static void pass_up(void *context, const StepMessage *message)
{
    struct pretended_launcher *launcher = context;

    if (message->kind_case == STEP_MESSAGE__KIND_TASK_END)
        step_message_add(&launcher->said, message);
}

static void hear_branch(void *context, uint64_t serial, const Reply *reply)
{
    struct pretended_launcher *launcher = context;
    TaskCall call = TASK_CALL__INIT;
    struct text heard = {0};

    if (serial == UNAWAITED)
        return;
    if (reply->status != STATUS__OK)
        die(EXIT_FAILURE, "%s", reply->text);

    struct pretended_branch *branch = &launcher->branches[serial];

    text_add(&heard, reply->task->output[0].data, reply->task->output[0].len);
    branch->offset += heard.size;
    step_messages_take(&heard, pass_up, launcher);
    text_free(&heard);
    call.job = launcher->job;
    call.node = branch->node;
    call.task = branch->task;
    call.has_exit_status = reply->task->ended;
    if (!reply->task->ended) {
        listen_to_branch(launcher, serial, call);
        return;
    }
    call_branch(launcher, UNAWAITED, call);
    if (--launcher->open_branches == 0)
        step_message_add(&launcher->said, &STEP_MESSAGE(ALL_BEGUN, all_begun, true));
    tell_listener(launcher);
}

static void start_branch(void *context, const TaskCall *call)
{
    struct pretended_launcher *launcher = context;
    struct pretended_branch *branch = &launcher->branches[launcher->branch_count];

    replace_string(&branch->node, call->node);
    branch->task = call->task;
    branch->offset = 0;
    launcher->open_branches++;
    listen_to_branch(launcher, launcher->branch_count++, *call);
}

static void start(struct pretended_launcher *launcher, const TaskCall *call)
{
    StepLaunch launch = *call->branch;
    struct ranks ranks = ranks_of(&launch, launch.spec->plane);
    TaskEnd end = TASK_END__INIT;

    launcher->task = call->task;
    launcher->branch_count = 0;
    replace_string(&launcher->job, call->job);
    launch.job = call->job;
    text_clear(&launcher->said);
    step_message_add(&launcher->said, &STEP_MESSAGE(BEGUN, begun, &(StepLaunch)STEP_LAUNCH__INIT));
    if (launch.n_shares > 1)
        find_node_names(&launch);
    divide_into_branches(&launch, true, start_branch, launcher);
    free(launch.nodes);
    if (launcher->branch_count == 0)
        step_message_add(&launcher->said, &STEP_MESSAGE(ALL_BEGUN, all_begun, true));
    for (end.rank = 0; end.rank < ranks.count; end.rank++)
        if (ranks.nodes[end.rank] == launch.shares[0]->node)
            step_message_add(&launcher->said, &STEP_MESSAGE(TASK_END, task_end, &end));
    free(ranks.nodes);
}

static void on_call(void *context, struct link *link, Message *message)
{
    struct pretended_launcher *launcher = context;
    const TaskCall *call = message->task_call;
    TaskAnswer receipt = TASK_ANSWER__INIT;

    if (call->branch && call->task != launcher->task)
        start(launcher, call);
    if (!call->listens) {
        receipt.input_offset = call->input_offset + call->input.len;
        answer(link, &receipt);
        return;
    }
    launcher->listener = link;
    launcher->listener_offset = call->offsets[0];
    tell_listener(launcher);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct pretended_launcher *launcher = context;

    (void)refused, (void)why;
    if (launcher->listener == link)
        launcher->listener = NULL;
}

__typeof__(unix_connect) __wrap_unix_connect;

/* An agent calls its shepherd with this. The path starts with the node's number. */
int __wrap_unix_connect(const char *path)
{
    static const struct link_handlers handlers = {NULL, on_call, on_closed};
    struct pretended_launcher *launcher = &launchers[strtoul(path, NULL, 10)];
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;
    link_adopt(launcher->node->host.loop, ends[1], &handlers, launcher);
    return ends[0];
}

void take_steps(struct fleet_node *node, unsigned network)
{
    int number = (int)(node - node->fleet->nodes);

    if (!launchers)
        launchers = NEW_ARRAY(struct pretended_launcher, node->fleet->count);

    struct pretended_launcher *launcher = &launchers[number];

    node->host.config.directory = format_string("%d", number);
    node->host.config.listen =
        format_string("127.%u.%d.%d:" DEFAULT_NODE_PORT, network, number / 256, number % 256);
    launcher->node = node;
    launcher->shortcuts = shortcuts_new(node->uplink, task_proxy_start(node->uplink, node->agent),
                                        hear_branch, launcher);
}
