#include "agent/task_proxy.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/node_address.h"
#include "agent/output_reader.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/socket.h"
#include "node/spool_record.h"

enum {
    MAX_READERS = 32,
};

struct task_proxy {
    struct uplink *uplink;
    struct agent *agent;
    struct subscriber subscriber;
    struct own_tasks own;
    int readers;
    uint64_t leaders; /* that the agent has followed, counting each new link to the same one */
};

/* Another host, which has dialed this one. It lasts until its link and its calls are gone. */
struct calling_host {
    struct task_proxy *proxy;
    struct link *link;
    int calls;
};

struct proxied_call {
    struct task_proxy *proxy;

    /* Whose it is: the relay's, another host's, or else that leader's. */
    struct shortcuts *relay;
    struct calling_host *host;
    uint64_t leader;

    uint64_t ticket_high, ticket_low;
    uint64_t job_id;
    int64_t attempt;
    bool reads, is_owners;
};

static struct attempt *attempt_of(const struct task_proxy *proxy, uint64_t job_id, int64_t number)
{
    return tree_find(agent_attempts(proxy->agent), &(struct attempt){job_id, number});
}

/* An empty name is the first node's. */
static bool find_route(const struct attempt *attempt, const char *node, Route *route)
{
    const Crew *crew = attempt ? attempt->crew : NULL;

    for (size_t i = 0; crew && i < crew->n_nodes && i < crew->n_addresses; i++) {
        if (*node && !same(crew->nodes[i], node))
            continue;
        route->node = crew->nodes[i];
        route->address = crew->addresses[i];
        route->job_id = attempt->job_id;
        route->attempt = attempt->number;
        return true;
    }
    return false;
}

static void release(struct calling_host *host)
{
    if (!host->link && host->calls == 0)
        free(host);
}

/* An answer goes back only on the link that its call came on. A leader of release 0.1.0 has
 * counters for tickets, and would take one of another leader's for its own. */
static void answer_leader(const struct proxied_call *proxied, TaskAnswer answer)
{
    struct uplink *uplink = proxied->proxy->uplink;
    const struct attempt *attempt = attempt_of(proxied->proxy, proxied->job_id, proxied->attempt);
    Route route = ROUTE__INIT;

    if (proxied->is_owners && find_route(attempt, uplink->host->identity->name, &route)) {
        route.pass = attempt->crew->pass;
        answer.route = &route;
    }
    if (proxied->leader == proxied->proxy->leaders)
        uplink_send(uplink, &MESSAGE(TASK_ANSWER, task_answer, &answer));
}

/* So that the heads have a task's cost before its caller goes on. */
static void report_use(const struct task_proxy *proxy, Use *use)
{
    Uses uses = USES__INIT;

    uses.all = &use;
    uses.n_all = 1;
    uplink_send(proxy->uplink, &MESSAGE(USES, uses, &uses));
}

static void finish(struct proxied_call *proxied, TaskAnswer *answer)
{
    struct calling_host *host = proxied->host;

    answer->ticket_high = proxied->ticket_high;
    answer->ticket_low = proxied->ticket_low;
    if (answer->use && (proxied->relay || host))
        report_use(proxied->proxy, answer->use);
    if (proxied->relay) {
        shortcuts_take_own(proxied->relay, answer);
    } else if (host) {
        if (host->link)
            link_send(host->link, &MESSAGE(TASK_ANSWER, task_answer, answer));
        host->calls--;
        release(host);
    } else {
        answer_leader(proxied, *answer);
    }
    proxied->proxy->readers -= proxied->reads;
    free(proxied);
}

static void give_up(struct proxied_call *proxied, Status status)
{
    TaskAnswer answer = TASK_ANSWER__INIT;

    answer.status = status;
    answer.text = "the job is starting or ending on that node";
    finish(proxied, &answer);
}

static void on_answer(void *context, struct link *link, Message *message)
{
    link_close(link);
    if (message->kind_case == MESSAGE__KIND_TASK_ANSWER)
        finish(context, message->task_answer);
    else
        give_up(context, STATUS__BUSY);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    give_up(context, STATUS__BUSY);
}

static int start_reader(const struct task_proxy *proxy)
{
    const char *argv[] = {READER_NAME, NULL};
    int ends[2];

    if (proxy->readers > MAX_READERS ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    loop_spawn(proxy->uplink->host->loop, &(struct program){argv, ends[1], -1, "/proc/self/exe"},
               NULL, NULL);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return ends[0];
}

/* `from` has its first four fields. */
static struct proxied_call *take(struct proxied_call from, const TaskCall *call)
{
    struct proxied_call *proxied = NEW(struct proxied_call);

    *proxied = (struct proxied_call){from.proxy,        from.relay,
                                     from.host,         from.leader,
                                     call->ticket_high, call->ticket_low,
                                     call->job_id,      call->attempt,
                                     call->owner,       !call->owner && !call->lists_steps};
    from.proxy->readers += proxied->reads;
    return proxied;
}

static void carry(struct proxied_call *proxied, const TaskCall *call)
{
    static const struct link_handlers handlers = {NULL, on_answer, on_closed};
    const struct task_proxy *proxy = proxied->proxy;
    const struct host *host = proxy->uplink->host;
    struct attempt *attempt = attempt_of(proxy, call->job_id, call->attempt);
    struct path path = spool_record_path(spool_directory(host).text, call->job_id, call->attempt);
    int fd =
        proxied->reads ? start_reader(proxy) : unix_connect(path_with(path.text, CALLS_FILE).text);

    if (attempt && call->step)
        agent_follow_steps(proxy->agent, attempt);
    if (fd < 0)
        give_up(proxied, attempt && attempt->ending && (proxied->relay || proxied->host)
                             ? STATUS__UNKNOWN_JOB
                             : STATUS__BUSY);
    else
        link_send(link_adopt(host->loop, fd, &handlers, proxied),
                  &MESSAGE(TASK_CALL, task_call, (TaskCall *)call));
}

static void on_leader_message(void *context, const Message *message)
{
    struct task_proxy *proxy = context;

    if (message->kind_case == MESSAGE__KIND_TASK_CALL)
        carry(take((struct proxied_call){proxy, .leader = proxy->leaders}, message->task_call),
              message->task_call);
}

static void on_new_leader(void *proxy)
{
    ((struct task_proxy *)proxy)->leaders++;
}

static bool may_call(const struct identity *peer, const struct attempt *attempt,
                     const TaskCall *call)
{
    if (!attempt || !attempt->crew || call->owner)
        return false;
    if (!call->pass.len)
        return peer->role == ROLE_NODE && find_route(attempt, peer->name, &(Route)ROUTE__INIT);
    return call->pass.len == attempt->crew->pass.len &&
           CRYPTO_memcmp(call->pass.data, attempt->crew->pass.data, call->pass.len) == 0;
}

static void on_host_message(void *context, struct link *link, Message *message)
{
    struct calling_host *host = context;
    const TaskCall *call = message->task_call;

    if (message->kind_case != MESSAGE__KIND_TASK_CALL)
        return;

    struct proxied_call *proxied = take((struct proxied_call){host->proxy, .host = host}, call);

    host->calls++;
    if (may_call(link_peer(link), attempt_of(host->proxy, call->job_id, call->attempt), call))
        carry(proxied, call);
    else
        give_up(proxied, STATUS__UNKNOWN_JOB);
}

static void on_host_closed(void *context, struct link *link, bool refused, const char *why)
{
    struct calling_host *host = context;

    (void)link, (void)refused, (void)why;
    host->link = NULL;
    release(host);
}

static void on_host(void *proxy, struct link *link)
{
    static const struct link_handlers handlers = {NULL, on_host_message, on_host_closed};
    struct calling_host *host = NEW(struct calling_host);

    *host = (struct calling_host){proxy, link};
    link_hand_over(link, &handlers, host);
}

/* "7.muster" is also "7", and an element has its own number too. */
static bool is_named(const Crew *crew, const char *job)
{
    return (starts_with(crew->job_name, job) && strchr(".", crew->job_name[strlen(job)])) ||
           (crew->element_number && same(job, show_integer((int64_t)crew->element_number).text));
}

static bool find_own(void *context, const char *user, const TaskCall *call, Route *route)
{
    const struct task_proxy *proxy = context;

    TREE_EACH (const struct attempt, attempt, agent_attempts(proxy->agent))
        if (attempt->crew && !attempt->ending && attempt->order != ORDER_KILL &&
            is_named(attempt->crew, call->job))
            return same(attempt->crew->owner, user) && find_route(attempt, call->node, route);
    return false;
}

static void call_own(void *proxy, struct shortcuts *from, const TaskCall *call)
{
    struct proxied_call *proxied = take((struct proxied_call){proxy, from}, call);

    if (attempt_of(proxy, call->job_id, call->attempt))
        carry(proxied, call);
    else
        give_up(proxied, STATUS__UNKNOWN_JOB);
}

const struct own_tasks *task_proxy_start(struct uplink *uplink, struct agent *agent)
{
    static const struct link_handlers handlers = {.opened = on_host};
    const struct host *host = uplink->host;
    struct task_proxy *proxy = NEW(struct task_proxy);
    struct node_address address = node_address_of(host);
    struct error error;

    *proxy = (struct task_proxy){
        uplink, agent, {proxy, on_new_leader, on_leader_message}, {proxy, find_own, call_own}};
    uplink_subscribe(uplink, &proxy->subscriber);
    if (!listen_for_hosts(host->loop, host->credentials, address.bound, &handlers, proxy, &error)) {
        log_line("%s; steps come here by way of the leader until `listen` under [host] names a "
                 "free port",
                 error.text);
        *address.told = '\0';
    }
    if (host->config.socket) /* through which a launcher calls its children */
        agent_set_address(agent, copy_string(address.told));
    return &proxy->own;
}
