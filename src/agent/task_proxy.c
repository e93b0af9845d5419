#include "agent/task_proxy.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/output_reader.h"
#include "base/alloc.h"
#include "base/socket.h"
#include "node/spool_record.h"

enum {
    MAX_READERS = 32,
};

struct task_proxy {
    struct uplink *uplink;
    struct subscriber subscriber;
    int readers;
    uint64_t leaders; /* that the agent has followed, counting each new link to the same one */
};

struct proxied_call {
    struct task_proxy *proxy;
    uint64_t ticket_high, ticket_low;
    bool reads;
    uint64_t leader;
};

/* An answer goes back only on the link that its call came on. A leader of release 0.1.0 has
 * counters for tickets, and would take one of another leader's for its own. */
static void finish(struct proxied_call *proxied, TaskAnswer *answer)
{
    answer->ticket_high = proxied->ticket_high;
    answer->ticket_low = proxied->ticket_low;
    if (proxied->leader == proxied->proxy->leaders)
        uplink_send(proxied->proxy->uplink, &MESSAGE(TASK_ANSWER, task_answer, answer));
    proxied->proxy->readers -= proxied->reads;
    free(proxied);
}

static void give_up(struct proxied_call *proxied)
{
    TaskAnswer answer = TASK_ANSWER__INIT;

    answer.status = STATUS__BUSY;
    answer.text = "the job is starting or ending on that node";
    finish(proxied, &answer);
}

static void on_answer(void *context, struct link *link, Message *message)
{
    link_close(link);
    if (message->kind_case == MESSAGE__KIND_TASK_ANSWER)
        finish(context, message->task_answer);
    else
        give_up(context);
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    give_up(context);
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

static void carry(struct task_proxy *proxy, const Message *message)
{
    static const struct link_handlers handlers = {NULL, on_answer, on_closed};
    const struct host *host = proxy->uplink->host;
    const TaskCall *call = message->task_call;
    struct proxied_call *proxied = NEW(struct proxied_call);

    *proxied = (struct proxied_call){proxy, call->ticket_high, call->ticket_low, call->owner,
                                     proxy->leaders};
    proxy->readers += proxied->reads;

    struct path path = spool_record_path(spool_directory(host).text, call->job_id, call->attempt);
    int fd =
        proxied->reads ? start_reader(proxy) : unix_connect(path_with(path.text, CALLS_FILE).text);

    if (fd < 0)
        give_up(proxied);
    else
        link_send(link_adopt(host->loop, fd, &handlers, proxied), message);
}

static void on_message(void *proxy, const Message *message)
{
    if (message->kind_case == MESSAGE__KIND_TASK_CALL)
        carry(proxy, message);
}

static void on_new_leader(void *proxy)
{
    ((struct task_proxy *)proxy)->leaders++;
}

void task_proxy_start(struct uplink *uplink)
{
    struct task_proxy *proxy = NEW(struct task_proxy);

    *proxy = (struct task_proxy){uplink, {proxy, on_new_leader, on_message}};
    uplink_subscribe(uplink, &proxy->subscriber);
}
