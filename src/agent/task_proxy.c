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

struct porter {
    struct uplink *uplink;
    struct subscriber subscriber;
    int readers;
    uint64_t leaders; /* that the agent has followed, counting each new link to the same one */
};

struct errand {
    struct porter *porter;
    uint64_t ticket_high, ticket_low;
    bool reads;
    uint64_t leader;
};

/* An answer goes back only on the link that its call came on. A leader of release 0.1.0 has
 * counters for tickets, and would take one of another leader's for its own. */
static void finish(struct errand *errand, TaskAnswer *answer)
{
    answer->ticket_high = errand->ticket_high;
    answer->ticket_low = errand->ticket_low;
    if (errand->leader == errand->porter->leaders)
        uplink_send(errand->porter->uplink, &MESSAGE(TASK_ANSWER, task_answer, answer));
    errand->porter->readers -= errand->reads;
    free(errand);
}

static void give_up(struct errand *errand)
{
    TaskAnswer answer = TASK_ANSWER__INIT;

    answer.status = STATUS__BUSY;
    answer.text = "the job is starting or ending on that node";
    finish(errand, &answer);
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

static int start_reader(const struct porter *porter)
{
    const char *argv[] = {READER_NAME, NULL};
    int ends[2];

    if (porter->readers > MAX_READERS ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    loop_spawn(porter->uplink->host->loop, &(struct program){argv, ends[1], -1, "/proc/self/exe"},
               NULL, NULL);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return ends[0];
}

static void carry(struct porter *porter, const Message *message)
{
    static const struct link_handlers handlers = {NULL, on_answer, on_closed};
    const struct host *host = porter->uplink->host;
    const TaskCall *call = message->task_call;
    struct errand *errand = NEW(struct errand);

    *errand =
        (struct errand){porter, call->ticket_high, call->ticket_low, call->owner, porter->leaders};
    porter->readers += errand->reads;

    struct path path = dossier_path(spool_directory(host).text, call->job_id, call->attempt);
    int fd =
        errand->reads ? start_reader(porter) : unix_connect(path_with(path.text, CALLS_FILE).text);

    if (fd < 0)
        give_up(errand);
    else
        link_send(link_adopt(host->loop, fd, &handlers, errand), message);
}

static void on_message(void *porter, const Message *message)
{
    if (message->kind_case == MESSAGE__KIND_TASK_CALL)
        carry(porter, message);
}

static void on_new_leader(void *porter)
{
    ((struct porter *)porter)->leaders++;
}

void porter_start(struct uplink *uplink)
{
    struct porter *porter = NEW(struct porter);

    *porter = (struct porter){uplink, {porter, on_new_leader, on_message}};
    uplink_subscribe(uplink, &porter->subscriber);
}
