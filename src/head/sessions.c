#include "head/sessions.h"

#include "base/alloc.h"
#include "base/log.h"
#include "head/agents.h"
#include "head/beacon.h"
#include "head/requests.h"
#include "head/tasks.h"
#include "net/timer.h"

/* Each node answers a new leader with a report. Thousands at once would keep users waiting. */
enum {
    NODES_TOLD_PER_TURN = 16
};

struct sessions {
    struct head *head;
    struct tree all;    /* by serial */
    struct tree others; /* those that are not nodes', the same */
    uint64_t last_serial;
    uint64_t told; /* the last node's session that has had the announcement */
    struct timer announcing;
};

static void tell_nodes(void *context)
{
    struct sessions *sessions = context;
    Beacon *beacon = beacon_new(sessions->head, false);
    const struct session *session = NULL;

    for (int count = 0;
         count < NODES_TOLD_PER_TURN && (session = tree_after(&sessions->all, &sessions->told));
         count++) {
        sessions->told = session->serial;
        if (session->pinged && session->is_node)
            link_send(session->link, &MESSAGE(BEACON, beacon, beacon));
    }
    if (session)
        timer_set(&sessions->announcing, 2);
    wire_free(beacon);
}

struct sessions *sessions_new(struct head *head)
{
    struct sessions *sessions = NEW(struct sessions);

    *sessions = (struct sessions){head, TREE(struct session, by_serial, by_number),
                                  TREE(struct session, in_others, by_number)};
    timer_init(&sessions->announcing, head->host->loop, tell_nodes, sessions);
    return sessions;
}

const struct tree *sessions_all(const struct sessions *sessions)
{
    return &sessions->all;
}

size_t sessions_of_nodes(const struct sessions *sessions)
{
    return tree_count(&sessions->all) - tree_count(&sessions->others);
}

struct session *session_find(const struct sessions *sessions, uint64_t serial)
{
    return tree_find(&sessions->all, &serial);
}

void sessions_reply(const struct sessions *sessions, uint64_t session, uint64_t request,
                    Reply *reply)
{
    const struct session *to = session_find(sessions, session);

    reply->serial = request;
    if (reply->status != STATUS__OK)
        reply->newest_format = sessions->head->host->newest_format;
    if (to)
        link_send(to->link, &MESSAGE(REPLY, reply, reply));
}

static void forget(struct session *session)
{
    agents_lose(session->sessions->head->agents, session);
    tree_remove(&session->sessions->all, session);
    if (!session->is_node)
        tree_remove(&session->sessions->others, session);
    free(session->detour);
    free(session);
}

void session_end(struct session *session)
{
    link_close(session->link);
    forget(session);
}

void sessions_announce(struct sessions *sessions)
{
    Beacon *beacon = beacon_new(sessions->head, false);

    TREE_EACH (const struct session, session, &sessions->others)
        if (session->pinged)
            link_send(session->link, &MESSAGE(BEACON, beacon, beacon));
    sessions->told = 0;
    timer_within(&sessions->announcing, 0);
    wire_free(beacon);
}

static void answer_ping(struct session *session, const Ping *ping)
{
    Beacon *beacon = beacon_new(session->sessions->head, ping->survey);

    session->pinged = true;
    free(session->detour);
    session->detour = *ping->detour ? make_printable(format_string("%.200s", ping->detour)) : NULL;
    beacon->survey = ping->survey;
    link_send(session->link, &MESSAGE(BEACON, beacon, beacon));
    wire_free(beacon);
}

static void on_message(void *context, struct link *link, Message *message)
{
    struct session *session = context;
    struct head *head = session->sessions->head;
    enum role role = session->peer->role;
    Message__KindCase kind = message->kind_case;

    if (kind == MESSAGE__KIND_HELLO && role_speaks_raft(role)) {
        forget(session);
        link_entrust(link);
        replica_adopt(head->replica, link, message->hello);
    } else if (kind == MESSAGE__KIND_PING) {
        answer_ping(session, message->ping);
        agents_hear(head->agents, session);
    } else if (kind == MESSAGE__KIND_REQUEST && role != ROLE_WITNESS) {
        requests_receive(head->requests, session, &message->request);
    } else if (kind == MESSAGE__KIND_REPORT && role == ROLE_NODE) {
        agents_receive_report(head->agents, session, message->report);
    } else if (kind == MESSAGE__KIND_ENDED && role == ROLE_NODE) {
        agents_receive_ending(head->agents, session, message->ended);
    } else if (kind == MESSAGE__KIND_USES && role == ROLE_NODE) {
        for (size_t i = 0; i < message->uses->n_all; i++)
            agents_receive_use(head->agents, session, message->uses->all[i]);
    } else if (kind == MESSAGE__KIND_STEPS && role == ROLE_NODE) {
        tasks_record_steps(head->tasks, session, message->steps);
    } else if (kind == MESSAGE__KIND_TASK_ANSWER && role == ROLE_NODE) {
        tasks_answer(head->tasks, session, message->task_answer);
    } else if (kind != MESSAGE__KIND__NOT_SET) { /* one that we do not know is a later version's */
        log_line("%s sent what no %s may, and is cut off", session->peer->name, role_name(role));
        session_end(session);
    }
}

static void on_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    forget(context);
}

static void on_opened(void *context, struct link *link)
{
    static const struct link_handlers handlers = {NULL, on_message, on_closed};
    struct sessions *sessions = context;
    struct session *session = NEW(struct session);

    *session = (struct session){++sessions->last_serial, sessions, link, link_peer(link),
                                link_peer(link)->role == ROLE_NODE};
    tree_insert(&sessions->all, session);
    if (!session->is_node)
        tree_insert(&sessions->others, session);
    link_hand_over(link, &handlers, session);
}

bool sessions_listen(struct sessions *sessions, struct error *error)
{
    static const struct link_handlers handlers = {.opened = on_opened};
    const struct host *host = sessions->head->host;
    const struct config *config = &host->config;
    const HeadRecord *self = find_head(config->heads, config->head_count, host->identity->name);

    return listen_for_hosts(host->loop, host->credentials,
                            config->listen ? config->listen : self->address, &handlers, sessions,
                            error);
}
