#include "head/requests.h"

#include <utlist.h>

#include "base/alloc.h"
#include "head/proposer.h"
#include "head/query.h"
#include "model/caller.h"
#include "model/job.h"
#include "net/timer.h"

/* Each turn of the loop answers queries until it has built this many objects. */
enum {
    OBJECTS_PER_TURN = 500
};

struct read {
    uint64_t ticket;
    uint64_t session;
    Request *request;
    struct read *prev, *next;
};

struct requests {
    struct head *head;
    struct read *reads; /* by ticket */
    uint64_t confirmed;
    struct timer answer;
};

static void send_reply(const struct head *head, uint64_t session_serial, uint64_t serial,
                       Reply *reply)
{
    const struct session *session = session_find(head->sessions, session_serial);

    reply->serial = serial;
    if (session)
        link_send(session->link, &MESSAGE(REPLY, reply, reply));
}

static void answer_change(struct head *head, const struct callback *to,
                          const struct outcome *outcome)
{
    Reply *reply = WIRE_NEW(reply);

    reply_set_outcome(reply, head->state, outcome);
    send_reply(head, to->session, to->serial, reply);
    wire_free(reply);
}

static void drop_read(struct requests *requests, struct read *read)
{
    DL_DELETE(requests->reads, read);
    wire_free(read->request);
    free(read);
}

static void answer_reads(void *context)
{
    struct requests *requests = context;
    const struct head *head = requests->head;
    size_t objects = 0;

    for (struct read *read; (read = requests->reads) && read->ticket <= requests->confirmed;) {
        if (objects >= OBJECTS_PER_TURN) {
            timer_set(&requests->answer, 0);
            return;
        }

        const Request *request = read->request;
        Reply *reply =
            answer_query(head->state, request->caller, request->query, head_now_ms(head));

        send_reply(head, read->session, request->serial, reply);
        objects += 10 + reply->n_objects;
        wire_free(reply);
        drop_read(requests, read);
    }
}

struct requests *requests_new(struct head *head)
{
    struct requests *requests = NEW(struct requests);

    requests->head = head;
    timer_init(&requests->answer, head->host->loop, answer_reads, requests);
    return requests;
}

void requests_reset(struct requests *requests)
{
    while (requests->reads)
        drop_read(requests, requests->reads);
}

void requests_confirmed(struct requests *requests, uint64_t ticket)
{
    requests->confirmed = ticket;
    timer_within(&requests->answer, 0);
}

void requests_receive(struct requests *requests, const struct session *session, Request *request)
{
    struct head *head = requests->head;
    struct callback callback = {answer_change, session->serial, request->serial};

    if (!head->leading)
        return;
    if (!request->caller || request->kind_case == REQUEST__KIND__NOT_SET ||
        request__get_packed_size(request) > MAX_REQUEST_BYTES) {
        struct outcome outcome =
            refuse(STATUS__BAD_REQUEST, "the heads do not understand this request");

        answer_change(head, &callback, &outcome);
        return;
    }

    /* Whatever the relay claims, these come from its certificate. */
    wire_set(&request->caller->host, session->peer->name);
    request->caller->on_node = session->peer->role == ROLE_NODE;

    if (request->kind_case == REQUEST__KIND_CHANGE) {
        UserCommand user = USER_COMMAND__INIT;

        user.caller = request->caller;
        user.request_id = request->id;
        user.change = request->change;
        propose(head->proposer, &COMMAND(USER, user, &user), callback);
    } else {
        struct read *read = NEW(struct read);

        *read = (struct read){replica_confirm(head->replica), session->serial, wire_copy(request)};
        DL_APPEND(requests->reads, read);
    }
}
