#include "net/relay.h"

#include <utlist.h>

#include "base/alloc.h"
#include "base/file.h"
#include "net/survey.h"

enum {
    MAX_LINKS_PER_USER = 1000, /* a command that is turned away tries again */
    MAX_REQUESTS_PER_LINK = 64,
    MAX_UNSENT_BYTES = 16 << 20, /* to the leader; more requests wait their turn */
    TICK_MS = 100,
    PATIENCE_MS = 300, /* before a request counts as waiting, or a head as silent */
};

struct relay {
    struct uplink *uplink;
    struct subscriber subscriber;
    struct tree requests; /* by serial, which is also by age */
    struct tree users;    /* by uid */
    uint64_t last_serial;
    uint64_t sent_serial; /* the leader has been sent all requests up to this one */
    struct timer tick;
};

struct user {
    uint64_t uid;
    int links;
    struct tree_link link;
};

struct client {
    struct relay *relay;
    struct link *link;
    struct user *user;
    struct pending *requests;
    int request_count;
};

struct pending {
    uint64_t serial;
    struct client *client;
    uint64_t client_serial;
    Request *request;
    int64_t since_ms;
    uint64_t survey; /* that it waits on, if the relay answers it itself */
    struct tree_link link;
    struct pending *prev, *next;
};

static void forget(struct pending *pending)
{
    struct client *client = pending->client;

    tree_remove(&client->relay->requests, pending);
    DL_DELETE(client->requests, pending);
    client->request_count--;
    wire_free(pending->request);
    free(pending);
}

static void answer(struct pending *pending, const Reply *reply)
{
    Reply addressed = *reply;

    addressed.serial = pending->client_serial;
    link_send(pending->client->link, &MESSAGE(REPLY, reply, &addressed));
    if (!reply->waiting)
        forget(pending);
}

static void send_more(struct relay *relay)
{
    const struct upstream *leader = relay->uplink->leader;
    struct pending *pending;

    while (leader && link_backlog(leader->link) < MAX_UNSENT_BYTES &&
           (pending = tree_after(&relay->requests, &relay->sent_serial))) {
        relay->sent_serial = pending->serial;
        if (!pending->survey && pending->request->kind_case != REQUEST__KIND_TAKEOVER)
            link_send(leader->link, &MESSAGE(REQUEST, request, pending->request));
    }
}

static void on_new_leader(void *context)
{
    struct relay *relay = context;

    relay->sent_serial = 0;
    send_more(relay);
}

static void on_leader_message(void *context, const Message *message)
{
    struct relay *relay = context;

    if (message->kind_case != MESSAGE__KIND_REPLY)
        return;

    struct pending *pending = tree_find(&relay->requests, &message->reply->serial);

    if (pending)
        answer(pending, message->reply);
    send_more(relay);
}

static void finish_surveys(void *context)
{
    struct relay *relay = context;
    int64_t now_ms = loop_now_ms(relay->uplink->host->loop);

    for (struct pending *next, *pending = tree_first(&relay->requests); pending; pending = next) {
        next = tree_after(&relay->requests, pending);
        if (pending->survey && (survey_is_complete(relay->uplink, pending->survey) ||
                                now_ms - pending->since_ms >= SURVEY_MS)) {
            Reply *reply = survey_report(relay->uplink, pending->survey);

            answer(pending, reply);
            wire_free(reply);
        }
    }
}

static void on_tick(void *context)
{
    struct relay *relay = context;
    int64_t now_ms = loop_now_ms(relay->uplink->host->loop);
    struct text why = {0};
    Reply notice = REPLY__INIT;
    bool waiting = false;

    send_more(relay);
    finish_surveys(relay);
    survey_explain_wait(relay->uplink, PATIENCE_MS, &why);
    notice.waiting = true;
    notice.text = why.data;
    TREE_EACH (struct pending, pending, &relay->requests) {
        /* A call to a task waits for its output, which is no trouble while some head leads. */
        bool is_listening =
            pending->request->kind_case == REQUEST__KIND_TASK && relay->uplink->leader;

        if (!pending->survey && !is_listening && now_ms - pending->since_ms >= TICK_MS &&
            link_backlog(pending->client->link) == 0) {
            answer(pending, &notice);
            waiting = true;
        }
    }
    text_free(&why);
    if (waiting)
        uplink_ping(relay->uplink);
    if (tree_count(&relay->requests) > 0)
        timer_set(&relay->tick, TICK_MS);
}

static void drop_client(struct client *client)
{
    struct pending *pending, *next;

    DL_FOREACH_SAFE (client->requests, pending, next)
        forget(pending);
    if (--client->user->links == 0) {
        tree_remove(&client->relay->users, client->user);
        free(client->user);
    }
    link_close(client->link);
    free(client);
}

static void stamp(Request *request, const struct identity *user)
{
    wire_free(request->caller);
    request->caller = WIRE_NEW(caller);
    request->caller->uid = user->uid;
    wire_set(&request->caller->user, user->name);
    wire_set(&request->caller->group, user->group);
    EACH_WORD (group, text_bytes(&user->groups))
        APPEND(request->caller->groups, request->caller->n_groups, copy_string(group));
}

static void send_takeover(struct relay *relay, struct pending *pending)
{
    const struct upstream *head = tree_find(&relay->uplink->heads, &pending->request->takeover);
    Reply refusal = REPLY__INIT;

    if (head && head->beacon) {
        link_send(head->link, &MESSAGE(REQUEST, request, pending->request));
        return;
    }
    refusal.status = STATUS__UNKNOWN_HEAD;
    refusal.text =
        head ? "that head cannot be reached; name the one that runs" : "there is no such head";
    answer(pending, &refusal);
}

static void on_request(void *context, struct link *link, Message *message)
{
    struct client *client = context;
    struct relay *relay = client->relay;

    if (message->kind_case != MESSAGE__KIND_REQUEST ||
        client->request_count == MAX_REQUESTS_PER_LINK) {
        drop_client(client);
        return;
    }

    struct pending *pending = NEW(struct pending);
    Request *request = message->request;

    message->request = NULL; /* ours now */
    *pending = (struct pending){++relay->last_serial, client, request->serial, request,
                                loop_now_ms(relay->uplink->host->loop)};
    request->serial = pending->serial;
    stamp(request, link_peer(link));
    tree_insert(&relay->requests, pending);
    DL_APPEND(client->requests, pending);
    client->request_count++;
    timer_within(&relay->tick, TICK_MS);

    if (request->kind_case == REQUEST__KIND_QUERY && request->query->survey) {
        pending->survey = uplink_survey(relay->uplink);
        finish_surveys(relay);
    } else if (request->kind_case == REQUEST__KIND_TAKEOVER) {
        send_takeover(relay, pending);
    }
    send_more(relay);
}

static void on_client_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    drop_client(context);
}

static void on_client(void *context, struct link *link)
{
    static const struct link_handlers handlers = {NULL, on_request, on_client_closed};
    struct relay *relay = context;
    uint64_t uid = link_peer(link)->uid;
    struct user *user = tree_find(&relay->users, &uid);

    if (!user) {
        user = NEW(struct user);
        user->uid = uid;
        tree_insert(&relay->users, user);
    }
    if (user->links == MAX_LINKS_PER_USER) {
        link_close(link);
        return;
    }

    struct client *client = NEW(struct client);

    *client = (struct client){relay, link, user};
    user->links++;
    link_hand_over(link, &handlers, client);
}

bool relay_start(struct uplink *uplink, struct error *error)
{
    static const struct link_handlers handlers = {.opened = on_client};
    struct relay *relay = NEW(struct relay);
    struct host *host = uplink->host;

    *relay = (struct relay){
        .uplink = uplink,
        .subscriber = {relay, on_new_leader, on_leader_message, finish_surveys},
        .requests = TREE(struct pending, link, by_number),
        .users = TREE(struct user, link, by_number),
    };
    timer_init(&relay->tick, host->loop, on_tick, relay);
    uplink_subscribe(uplink, &relay->subscriber);
    return make_directory(directory_of(host->config.socket).text, 0755, error) &&
           listen_for_users(host->loop, host->config.socket, &handlers, relay, error);
}
