#include "net/relay.h"

#include <utlist.h>

#include "base/alloc.h"
#include "base/file.h"
#include "net/survey.h"

/* What one user may have on one host. A command that is turned away or cut off tries again. */
enum {
    MAX_LINKS = 1000,
    MAX_TASK_LINKS = 10000, /* beside those; they have called a task */
    MAX_SURVEYS = 8,
    MAX_BULKY = 2, /* requests that are being read, or wait for credit; others are not read yet */
    CREDIT = 1024, /* for requests that the leader has; the next waits, and is not even read */
    QUERY_COST = 128,
    BYTES_PER_CREDIT = MAX_SCRIPT_BYTES / CREDIT,
    MAX_STUCK_BYTES = 32 << 20, /* of requests that wait, and of replies that are not read */
    MAX_UNREAD_BYTES = 2 << 20, /* on a link that asks for more */
    MAX_REQUESTS_PER_LINK = 2 * CREDIT,
};

enum {
    MAX_UNSENT_BYTES = 16 << 20, /* to the leader; more requests wait their turn */
    TICK_MS = 100,
    PATIENCE_MS = 300, /* before a head counts as silent */
};

struct relay {
    struct uplink *uplink;
    struct shortcuts *shortcuts;
    struct subscriber subscriber;
    struct tree requests; /* for the leader, by serial */
    struct tree surveys;  /* that the relay answers itself, the same */
    struct tree users;    /* by uid */
    uint64_t last_serial;
    uint64_t sent_serial; /* the leader has been sent all requests up to this one */
    struct timer tick;
};

struct user {
    uint64_t uid;
    struct client *clients;      /* the oldest first */
    struct client *in_line;      /* those whose last request waits for credit */
    struct client *in_bulk_line; /* those whose bulky request has yet to be read */
    int links, task_links, surveys, bulky;
    size_t spent;
    struct tree_link link;
};

struct client {
    struct relay *relay;
    struct link *link;
    struct user *user;
    struct pending *requests; /* the oldest first */
    int request_count;
    bool calls_tasks;
    enum {
        NO_BULK,
        AWAITS_READING,
        HAS_BULK
    } bulk;
    struct client *prev, *next, *prev_in_line, *next_in_line;
};

struct pending {
    uint64_t serial; /* 0 while it waits for credit */
    struct client *client;
    uint64_t client_serial;
    Request *request;
    size_t cost;
    int64_t since_ms;
    uint64_t survey; /* that it waits on, if it is one */
    bool is_direct;  /* it has taken a shortcut */
    struct tree_link link;
    struct pending *prev, *next;
};

static int64_t now_ms(const struct relay *relay)
{
    return loop_now_ms(relay->uplink->host->loop);
}

static void read_bulk(struct user *user)
{
    for (struct client *client; user->bulky < MAX_BULKY && (client = user->in_bulk_line);) {
        DL_DELETE2(user->in_bulk_line, client, prev_in_line, next_in_line);
        client->bulk = HAS_BULK;
        user->bulky++;
        link_pause(client->link, false);
    }
}

static void on_bulk(void *context, struct link *link)
{
    struct client *client = context;

    if (client->bulk != NO_BULK)
        return;
    client->bulk = AWAITS_READING;
    DL_APPEND2(client->user->in_bulk_line, client, prev_in_line, next_in_line);
    link_pause(link, true);
    read_bulk(client->user);
}

static void end_bulk(struct client *client)
{
    if (client->bulk == AWAITS_READING)
        DL_DELETE2(client->user->in_bulk_line, client, prev_in_line, next_in_line);
    client->user->bulky -= client->bulk == HAS_BULK;
    client->bulk = NO_BULK;
    read_bulk(client->user);
}

static void enter(struct relay *relay, struct pending *pending)
{
    pending->request->serial = pending->serial = ++relay->last_serial;
    pending->client->user->spent += pending->cost;
    end_bulk(pending->client);
    tree_insert(pending->survey ? &relay->surveys : &relay->requests, pending);
}

static void leave_line(struct client *client)
{
    DL_DELETE2(client->user->in_line, client, prev_in_line, next_in_line);
}

static void give_credit(struct user *user)
{
    for (struct client *client; user->spent < CREDIT && (client = user->in_line);) {
        leave_line(client);
        enter(client->relay, client->requests->prev);
        link_pause(client->link, false);
    }
}

static void forget(struct pending *pending)
{
    struct client *client = pending->client;

    if (pending->serial) {
        tree_remove(pending->survey ? &client->relay->surveys : &client->relay->requests, pending);
        client->user->spent -= pending->cost;
    } else {
        leave_line(client);
    }
    client->user->surveys -= pending->survey != 0;
    DL_DELETE(client->requests, pending);
    client->request_count--;
    wire_free(pending->request);
    free(pending);
}

static void answer(struct pending *pending, const Reply *reply)
{
    struct client *client = pending->client;
    Reply addressed = *reply;

    addressed.serial = pending->client_serial;
    link_send(client->link, &MESSAGE(REPLY, reply, &addressed));
    if (!reply->waiting) {
        forget(pending);
        give_credit(client->user);
    }
}

static void send_more(struct relay *relay)
{
    const struct upstream *leader = relay->uplink->leader;
    struct pending *pending;

    while (leader && link_backlog(leader->link) < MAX_UNSENT_BYTES &&
           (pending = tree_after(&relay->requests, &relay->sent_serial))) {
        relay->sent_serial = pending->serial;
        if (pending->request->kind_case != REQUEST__KIND_TAKEOVER && !pending->is_direct)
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
    const TaskAnswer *task = message->reply->task;

    if (pending && task && task->route)
        shortcuts_learn(relay->shortcuts, pending->request, task->route);
    if (pending && !pending->is_direct)
        answer(pending, message->reply);
    send_more(relay);
}

static void on_direct_answer(void *context, uint64_t serial, const Reply *reply)
{
    struct pending *pending = tree_find(&((struct relay *)context)->requests, &serial);

    if (pending)
        answer(pending, reply);
}

static void finish_surveys(void *context)
{
    struct relay *relay = context;

    for (struct pending *next, *pending = tree_first(&relay->surveys); pending; pending = next) {
        next = tree_after(&relay->surveys, pending);
        if (survey_is_complete(relay->uplink, pending->survey) ||
            now_ms(relay) - pending->since_ms >= SURVEY_MS) {
            Reply *reply = survey_report(relay->uplink, pending->survey);

            answer(pending, reply);
            wire_free(reply);
        }
    }
}

/* If that was the user's last link, the user is forgotten at the next tick. */
static void drop_client(struct client *client)
{
    struct pending *pending, *next;

    DL_FOREACH_SAFE (client->requests, pending, next)
        forget(pending);
    end_bulk(client);
    DL_DELETE(client->user->clients, client);
    client->user->links--;
    client->user->task_links -= client->calls_tasks;
    give_credit(client->user);
    send_more(client->relay);
    link_close(client->link);
    free(client);
}

static size_t stuck_bytes(const struct client *client)
{
    const struct pending *last = client->requests ? client->requests->prev : NULL;

    return link_backlog(client->link) + link_undelivered(client->link) +
           (last && !last->serial ? request__get_packed_size(last->request) : 0);
}

/* The oldest links may stay, so that some always get through. */
static void cut_off_hoarders(struct user *user)
{
    struct client *client, *next;
    size_t total = 0;

    DL_FOREACH_SAFE (user->clients, client, next) {
        size_t bytes = stuck_bytes(client);

        if (total + bytes > MAX_STUCK_BYTES && bytes > BYTES_PER_CREDIT)
            drop_client(client);
        else
            total += bytes;
    }
}

static bool is_kept_waiting(const struct client *client)
{
    const struct pending *first = client->requests;

    /* A call to a task waits for its output, which is no trouble while some head leads. */
    return first && !first->survey && !first->is_direct &&
           now_ms(client->relay) - first->since_ms >= TICK_MS &&
           !(first->request->kind_case == REQUEST__KIND_TASK && client->relay->uplink->leader) &&
           link_backlog(client->link) == 0;
}

static void tell_why_they_wait(struct relay *relay)
{
    struct text why = {0};
    Reply notice = REPLY__INIT;
    struct client *client;

    notice.waiting = true;
    TREE_EACH (const struct user, user, &relay->users) {
        DL_FOREACH (user->clients, client) {
            if (!is_kept_waiting(client))
                continue;
            if (why.size == 0)
                survey_explain_wait(relay->uplink, PATIENCE_MS, &why);
            notice.text = why.data;
            answer(client->requests, &notice);
        }
    }
    if (why.size)
        uplink_ping(relay->uplink);
    text_free(&why);
}

static void on_tick(void *context)
{
    struct relay *relay = context;

    for (struct user *next, *user = tree_first(&relay->users); user; user = next) {
        next = tree_after(&relay->users, user);
        cut_off_hoarders(user);
        if (user->links == 0) {
            tree_remove(&relay->users, user);
            free(user);
        }
    }
    send_more(relay);
    finish_surveys(relay);
    tell_why_they_wait(relay);
    if (tree_count(&relay->users) > 0)
        timer_set(&relay->tick, TICK_MS);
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

static bool is_survey(const Request *request)
{
    return request->kind_case == REQUEST__KIND_QUERY && request->query->survey;
}

/* Two kinds of request cost no credit: those that must work with no leader, and calls that only
 * listen to a task. */
static size_t cost_of(const Request *request)
{
    size_t bulk = request__get_packed_size(request) / BYTES_PER_CREDIT;

    if (request->kind_case == REQUEST__KIND_CHANGE)
        return bulk + 1;
    return bulk +
           (request->kind_case == REQUEST__KIND_QUERY && !is_survey(request) ? QUERY_COST : 0);
}

static void route(struct relay *relay, struct pending *pending)
{
    struct client *client = pending->client;
    struct user *user = client->user;
    Route shortcut = ROUTE__INIT;

    if (shortcuts_find(relay->shortcuts, pending->request, &shortcut)) {
        pending->is_direct = true;
        pending->cost = 0;
        enter(relay, pending);
        shortcuts_send(relay->shortcuts, pending->request, &shortcut);
    } else if (pending->cost > 0 && user->spent >= CREDIT) {
        DL_APPEND2(user->in_line, client, prev_in_line, next_in_line);
        link_pause(client->link, true);
    } else if (is_survey(pending->request)) {
        pending->survey = uplink_survey(relay->uplink);
        user->surveys++;
        enter(relay, pending);
        finish_surveys(relay);
    } else {
        enter(relay, pending);
        if (pending->request->kind_case == REQUEST__KIND_TAKEOVER)
            send_takeover(relay, pending);
    }
    send_more(relay);
}

static void on_request(void *context, struct link *link, Message *message)
{
    struct client *client = context;
    Request *request = message->request;

    if (message->kind_case != MESSAGE__KIND_REQUEST || link_backlog(link) > MAX_UNREAD_BYTES ||
        client->request_count == MAX_REQUESTS_PER_LINK ||
        (is_survey(request) && client->user->surveys == MAX_SURVEYS)) {
        drop_client(client);
        return;
    }

    struct pending *pending = NEW(struct pending);

    message->request = NULL; /* ours now */
    *pending = (struct pending){0,       client,           request->serial,
                                request, cost_of(request), now_ms(client->relay)};
    stamp(request, link_peer(link));
    DL_APPEND(client->requests, pending);
    client->request_count++;
    if (request->kind_case == REQUEST__KIND_TASK && !client->calls_tasks &&
        client->user->task_links < MAX_TASK_LINKS) {
        client->calls_tasks = true;
        client->user->task_links++;
    }
    route(client->relay, pending);
}

static void on_client_closed(void *context, struct link *link, bool refused, const char *why)
{
    (void)link, (void)refused, (void)why;
    drop_client(context);
}

static void on_client(void *context, struct link *link)
{
    static const struct link_handlers handlers = {NULL, on_request, on_client_closed, on_bulk};
    struct relay *relay = context;
    uint64_t uid = link_peer(link)->uid;
    struct user *user = tree_find(&relay->users, &uid);

    if (!user) {
        user = NEW(struct user);
        user->uid = uid;
        tree_insert(&relay->users, user);
        timer_within(&relay->tick, TICK_MS);
    }
    if (user->links - user->task_links >= MAX_LINKS) {
        link_close(link);
        return;
    }

    struct client *client = NEW(struct client);

    *client = (struct client){relay, link, user};
    DL_APPEND(user->clients, client);
    user->links++;
    link_hand_over(link, &handlers, client);
}

bool relay_start(struct uplink *uplink, const struct own_tasks *own, struct error *error)
{
    static const struct link_handlers handlers = {.opened = on_client};
    struct relay *relay = NEW(struct relay);
    struct host *host = uplink->host;

    *relay = (struct relay){
        .uplink = uplink,
        .shortcuts = shortcuts_new(uplink, own, on_direct_answer, relay),
        .subscriber = {relay, on_new_leader, on_leader_message, finish_surveys},
        .requests = TREE(struct pending, link, by_number),
        .surveys = TREE(struct pending, link, by_number),
        .users = TREE(struct user, link, by_number),
    };
    timer_init(&relay->tick, host->loop, on_tick, relay);
    uplink_subscribe(uplink, &relay->subscriber);
    return make_directory(directory_of(host->config.socket).text, 0755, error) &&
           listen_for_users(host->loop, host->config.socket, &handlers, relay, error);
}
