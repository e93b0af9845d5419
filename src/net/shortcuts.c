#include "net/shortcuts.h"

#include <inttypes.h>
#include <utlist.h>

#include "base/alloc.h"

enum {
    MAX_BACKLOG_BYTES = 16 << 20, /* to one node; calls past it are made again */
    REDIAL_MS = 250,
    CALL_MS = 10000, /* longer than any caller waits before it calls again */
    IDLE_MS = 300000,
    SWEEP_MS = 5000,
};

struct shortcuts {
    struct uplink *uplink;
    const struct own_tasks *own;
    shortcut_fn *answered;
    void *context;
    struct tree nodes;  /* by name */
    struct tree routes; /* by key */
    struct tree calls;  /* by ticket */
    int64_t detoured_ms;
    struct timer sweep;
};

struct called_node {
    char *name;
    struct shortcuts *shortcuts;
    struct link *link; /* NULL for this host itself, too */
    char *trouble;     /* NULL unless the last try to reach it has failed */
    bool is_open;
    int64_t failed_ms, used_ms;
    struct direct_call *calls; /* the oldest first */
    struct tree_link by_name;
};

struct learned_route {
    char *key;
    Route *route;
    int64_t used_ms;
    struct tree_link by_key;
};

struct direct_call {
    uint64_t ticket_high, ticket_low;
    uint64_t serial;
    struct called_node *node;
    char *route_key; /* NULL unless it rests on a learned one */
    int64_t sent_ms;
    struct tree_link by_ticket;
    struct direct_call *prev, *next;
};

static int64_t now_ms(const struct shortcuts *shortcuts)
{
    return loop_now_ms(shortcuts->uplink->host->loop);
}

static char *key_of(const Request *request)
{
    return format_string("%" PRIu32 " %.128s/%.128s", request->caller->uid, request->task->job,
                         request->task->node);
}

static void forget_route(struct shortcuts *shortcuts, const char *key)
{
    struct learned_route *learned = key ? tree_find(&shortcuts->routes, &key) : NULL;

    if (!learned)
        return;
    tree_remove(&shortcuts->routes, learned);
    wire_free(learned->route);
    free(learned->key);
    free(learned);
}

static void finish(struct direct_call *call, Status status, const char *text,
                   const TaskAnswer *answer)
{
    struct shortcuts *shortcuts = call->node->shortcuts;
    uint64_t serial = call->serial;
    Reply reply = REPLY__INIT;

    tree_remove(&shortcuts->calls, call);
    DL_DELETE(call->node->calls, call);
    free(call->route_key);
    free(call);
    reply.status = status;
    reply.text = lend(text);
    reply.task = (TaskAnswer *)answer;
    shortcuts->answered(shortcuts->context, serial, &reply);
}

static void give_up(struct direct_call *call)
{
    struct error why;

    error_set(&why, "node %s does not answer", call->node->name);
    finish(call, STATUS__BUSY, why.text, NULL);
}

/* A node that does not hold the job may have yet to be told of it. If it is over instead, the
 * leader will say so, or else the caller ends with it. */
static void take_answer(struct called_node *from, const TaskAnswer *answer)
{
    struct direct_call *call = tree_find(&from->shortcuts->calls, &answer->ticket_high);

    if (!call || call->ticket_low != answer->ticket_low || call->node != from)
        return;
    if (answer->status == STATUS__UNKNOWN_JOB)
        forget_route(from->shortcuts, call->route_key);
    finish(call, answer->status == STATUS__UNKNOWN_JOB ? STATUS__BUSY : answer->status,
           answer->text, answer);
}

static void on_opened(void *context, struct link *link)
{
    struct called_node *node = context;
    struct uplink *uplink = node->shortcuts->uplink;

    (void)link;
    if (node->trouble && uplink->detour && same(uplink->detour, node->trouble)) {
        free(uplink->detour);
        uplink->detour = NULL;
    }
    free(node->trouble);
    node->trouble = NULL;
    node->is_open = true;
}

static void on_message(void *node, struct link *link, Message *message)
{
    (void)link;
    if (message->kind_case == MESSAGE__KIND_TASK_ANSWER)
        take_answer(node, message->task_answer);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct called_node *node = context;

    (void)link, (void)refused;
    free(node->trouble);
    node->trouble = node->is_open ? NULL : format_string("%s (%.100s)", node->name, why);
    node->link = NULL;
    node->is_open = false;
    node->failed_ms = now_ms(node->shortcuts);
    for (struct direct_call *next, *call = node->calls; call; call = next) {
        next = call->next;
        give_up(call);
    }
}

static struct called_node *node_named(struct shortcuts *shortcuts, const char *name)
{
    struct called_node *node = tree_find(&shortcuts->nodes, &name);

    if (!node) {
        node = NEW(struct called_node);
        *node = (struct called_node){copy_string(name), shortcuts};
        tree_insert(&shortcuts->nodes, node);
    }
    node->used_ms = now_ms(shortcuts);
    timer_within(&shortcuts->sweep, SWEEP_MS);
    return node;
}

static bool is_self(const struct called_node *node)
{
    return node->shortcuts->own && same(node->name, node->shortcuts->uplink->host->identity->name);
}

static void reach(struct called_node *node, const char *address)
{
    static const struct link_handlers handlers = {on_opened, on_message, on_closed};
    const struct host *host = node->shortcuts->uplink->host;

    if (node->link || is_self(node) ||
        (node->trouble && now_ms(node->shortcuts) - node->failed_ms < REDIAL_MS))
        return;
    if (*address)
        node->link =
            link_dial_node(host->loop, host->credentials, node->name, address, &handlers, node);
    else
        on_closed(node, NULL, false, "it does not listen; see its log");
}

static bool recall_route(const struct shortcuts *shortcuts, const Request *request, Route *route)
{
    char *key = key_of(request);
    struct learned_route *learned = tree_find(&shortcuts->routes, &key);

    free(key);
    if (!learned)
        return false;
    learned->used_ms = now_ms(shortcuts);
    *route = *learned->route;
    return true;
}

static bool is_plain_call(const Request *request)
{
    return request->kind_case == REQUEST__KIND_TASK && !*request->token &&
           (request->task->task || request->task->lists_steps);
}

/* With no leader there is no other way, and to wait for one would keep the caller from this. */
bool shortcuts_find(struct shortcuts *shortcuts, const Request *request, Route *route)
{
    const struct own_tasks *own = shortcuts->own;

    if (!is_plain_call(request) ||
        !((own && own->find(own->context, request->caller->user, request->task, route)) ||
          recall_route(shortcuts, request, route)))
        return false;

    struct called_node *node = node_named(shortcuts, route->node);

    reach(node, route->address);
    return !node->trouble || !shortcuts->uplink->leader;
}

void shortcuts_send(struct shortcuts *shortcuts, const Request *request, const Route *route)
{
    struct loop *loop = shortcuts->uplink->host->loop;
    struct called_node *node = node_named(shortcuts, route->node);
    struct direct_call *call = NEW(struct direct_call);
    TaskCall addressed = *request->task;

    *call = (struct direct_call){.ticket_low = loop_random(loop),
                                 request->serial,
                                 node,
                                 route->pass.len ? key_of(request) : NULL,
                                 now_ms(shortcuts)};
    do
        call->ticket_high = loop_random(loop);
    while (tree_find(&shortcuts->calls, call));
    tree_insert(&shortcuts->calls, call);
    DL_APPEND(node->calls, call);
    addressed.ticket_high = call->ticket_high;
    addressed.ticket_low = call->ticket_low;
    addressed.job_id = route->job_id;
    addressed.attempt = route->attempt;
    addressed.owner = NULL;
    addressed.pass = route->pass;
    if (is_self(node))
        shortcuts->own->call(shortcuts->own->context, shortcuts, &addressed);
    else if (node->link && link_backlog(node->link) <= MAX_BACKLOG_BYTES)
        link_send(node->link, &MESSAGE(TASK_CALL, task_call, &addressed));
    else
        give_up(call);
}

void shortcuts_take_own(struct shortcuts *shortcuts, const TaskAnswer *answer)
{
    take_answer(node_named(shortcuts, shortcuts->uplink->host->identity->name), answer);
}

/* The node has answered the leader, so it lives. If it could not be reached just now, a firewall
 * may be why. */
void shortcuts_learn(struct shortcuts *shortcuts, const Request *request, const Route *route)
{
    if (!is_plain_call(request))
        return;

    const struct called_node *node = tree_find(&shortcuts->nodes, &route->node);
    struct learned_route *learned = NEW(struct learned_route);

    *learned = (struct learned_route){key_of(request), wire_copy(route), now_ms(shortcuts)};
    forget_route(shortcuts, learned->key);
    tree_insert(&shortcuts->routes, learned);
    timer_within(&shortcuts->sweep, SWEEP_MS);
    if (node && node->trouble) {
        replace_string(&shortcuts->uplink->detour, node->trouble);
        shortcuts->detoured_ms = now_ms(shortcuts);
    }
}

static void sweep_node(struct called_node *node, int64_t now)
{
    for (struct direct_call *next, *call = node->calls; call && now - call->sent_ms >= CALL_MS;
         call = next) {
        next = call->next;
        give_up(call);
    }
    if (now - node->used_ms < IDLE_MS || node->calls)
        return;
    tree_remove(&node->shortcuts->nodes, node);
    link_close(node->link);
    free(node->trouble);
    free(node->name);
    free(node);
}

static void sweep(void *context)
{
    struct shortcuts *shortcuts = context;
    int64_t now = now_ms(shortcuts);

    for (struct called_node *next, *node = tree_first(&shortcuts->nodes); node; node = next) {
        next = tree_after(&shortcuts->nodes, node);
        sweep_node(node, now);
    }
    for (struct learned_route *next, *route = tree_first(&shortcuts->routes); route; route = next) {
        next = tree_after(&shortcuts->routes, route);
        if (now - route->used_ms >= IDLE_MS)
            forget_route(shortcuts, route->key);
    }
    if (now - shortcuts->detoured_ms >= HOUR_MS) {
        free(shortcuts->uplink->detour);
        shortcuts->uplink->detour = NULL;
    }
    if (tree_count(&shortcuts->nodes) || tree_count(&shortcuts->routes) ||
        shortcuts->uplink->detour)
        timer_set(&shortcuts->sweep, SWEEP_MS);
}

struct shortcuts *shortcuts_new(struct uplink *uplink, const struct own_tasks *own,
                                shortcut_fn *answered, void *context)
{
    struct shortcuts *shortcuts = NEW(struct shortcuts);

    *shortcuts = (struct shortcuts){uplink,
                                    own,
                                    answered,
                                    context,
                                    TREE(struct called_node, by_name, by_text),
                                    TREE(struct learned_route, by_key, by_text),
                                    TREE(struct direct_call, by_ticket, by_number)};
    timer_init(&shortcuts->sweep, uplink->host->loop, sweep, shortcuts);
    return shortcuts;
}
