/* network.c - simulated links. Like TCP, a link delivers in order or breaks, and waits out a
 * partition. Raft claims to need less, so its messages are also lost, repeated and swapped. */
#include <utlist.h>

#include "sim/sim.h"

enum {
    RETRANSMIT_MS = 100,
    CONNECT_MS = 1500
};

struct frame {
    Message *message; /* NULL for the end of the stream */
    int64_t due_ms;
    struct frame *prev, *next;
};

struct link {
    struct box *box; /* NULL at a user's end */
    struct box *remote;
    struct link *other;
    struct identity peer;
    const struct link_handlers *handlers;
    void *context;
    bool closed, pumping;
    struct frame *inbox;
    struct link *prev, *next;
};

static int64_t latency_ms(void)
{
    return between(0, sim.delay_ms);
}

static bool is_cut(const struct box *from, const struct box *to)
{
    return from && to && to->cut_from[from - sim.boxes];
}

static struct link *new_link(struct box *box, struct box *remote,
                             const struct link_handlers *handlers, void *context)
{
    struct link *link = NEW(struct link);

    *link = (struct link){box, remote, .handlers = handlers, context};
    link->peer = remote ? remote->identity
                 : sim.root_connects
                     ? (struct identity){ROLE_USER, "root", .group = "root"}
                     : (struct identity){ROLE_USER, "user", .uid = 1000, .group = "user"};
    if (box)
        DL_APPEND(box->links, link);
    return link;
}

static void mark_closed(struct link *link)
{
    if (link->box)
        DL_DELETE(link->box->links, link);
    link->closed = true;
}

static void fail_link(struct link *link, bool refused)
{
    link_close(link);
    link->handlers->closed(link->context, link, refused, refused ? "refused" : "broken");
}

static void pump(void *context)
{
    struct link *link = context;
    struct frame *frame = link->inbox;

    if (link->closed)
        return;
    if (is_cut(link->remote, link->box) && chance(3)) {
        fail_link(link, false);
        return;
    }
    if (is_cut(link->remote, link->box) || frame->due_ms > sim.now_ms) {
        later(link->box, frame->due_ms > sim.now_ms ? frame->due_ms - sim.now_ms : RETRANSMIT_MS,
              pump, link);
        return;
    }
    DL_DELETE(link->inbox, frame);
    link->pumping = link->inbox;
    if (link->pumping)
        later(link->box, 0, pump, link);
    if (frame->message)
        link->handlers->message(link->context, link, frame->message);
    else
        fail_link(link, false);
    wire_free(frame->message);
    free(frame);
}

static void enqueue(struct link *to, const Message *message, int64_t delay_ms)
{
    if (!to || to->closed)
        return;

    struct frame *frame = NEW(struct frame);

    *frame = (struct frame){message ? wire_copy(message) : NULL, sim.now_ms + delay_ms};
    DL_APPEND(to->inbox, frame);
    if (!to->pumping)
        later(to->box, delay_ms, pump, to);
    to->pumping = true;
}

static bool is_raft(const Message *message)
{
    return message && message->kind_case == MESSAGE__KIND_RAFT;
}

static void swap_last_with_earlier(struct link *to)
{
    struct frame *last = to->inbox->prev;
    Message *message = last->message;

    if (to->inbox != last && is_raft(to->inbox->message)) {
        last->message = to->inbox->message;
        to->inbox->message = message;
        cover("messages swapped");
    }
}

void link_send(struct link *link, const Message *message)
{
    bool at_risk = is_raft(message) && sim.loss_percent && link->other && !link->other->closed;

    if (sim.loses_next_snapshot && is_raft(message) &&
        message->raft->kind_case == RAFT_MESSAGE__KIND_SNAPSHOT_PART) {
        sim.loses_next_snapshot = false;
        return;
    }
    if (at_risk && chance(sim.loss_percent)) {
        cover("messages lost");
        return;
    }
    enqueue(link->other, message, latency_ms());
    if (at_risk && chance(sim.loss_percent))
        enqueue(link->other, message, latency_ms());
    if (at_risk && chance(sim.loss_percent))
        swap_last_with_earlier(link->other);
}

void link_close(struct link *link)
{
    if (!link || link->closed)
        return;
    mark_closed(link);
    enqueue(link->other, NULL, latency_ms());
}

void sever_links(struct box *box, bool silently)
{
    for (struct link *link; (link = box->links);) {
        mark_closed(link);
        enqueue(link->other, NULL, silently ? between(500, 3000) : latency_ms());
    }
}

void reset_some_link(void)
{
    struct link *link;

    DL_FOREACH (sim.boxes[between(0, (int64_t)sim.box_count - 1)].links, link) {
        if (link->other && chance(40)) {
            enqueue(link, NULL, 0);
            enqueue(link->other, NULL, latency_ms());
        }
    }
}

static void on_opened(void *context)
{
    struct link *link = context;

    if (!link->closed)
        link->handlers->opened(link->context, link);
}

static void on_timed_out(void *context)
{
    if (!((struct link *)context)->closed)
        fail_link(context, false);
}

/* Both ends hear of it at once, so that neither is sent anything first. */
static void establish(struct link *link)
{
    struct box *target = link->remote;
    const struct door *door = link->box ? &target->for_hosts : &target->for_users;
    struct link *accepted = new_link(target, link->box, door->handlers, door->context);

    link->other = accepted;
    accepted->other = link;
    sim.current = target;
    on_opened(accepted);
    sim.current = link->box;
}

static void connect_link(void *context)
{
    struct link *link = context;
    struct box *target = link->remote;

    if (link->closed)
        return;
    if (target->powered_off || target->frozen || target->is_firewalled ||
        is_cut(target, link->box) || is_cut(link->box, target)) {
        later(link->box, between(RETRANSMIT_MS, CONNECT_MS), on_timed_out, link);
    } else if (!target->host) {
        fail_link(link, true);
    } else {
        establish(link);
        on_opened(link);
    }
}

struct link *link_dial(struct loop *loop, struct credentials *credentials, const char *name,
                       const char *address, const struct link_handlers *handlers, void *context)
{
    struct link *link = new_link(sim.current, box_named(name), handlers, context);

    (void)loop, (void)credentials, (void)address;
    later(link->box, latency_ms(), connect_link, link);
    return link;
}

struct link *link_dial_node(struct loop *loop, struct credentials *credentials, const char *name,
                            const char *address, const struct link_handlers *handlers,
                            void *context)
{
    cover("nodes dialed");
    return link_dial(loop, credentials, name, address, handlers, context);
}

struct link *connect_user(struct box *relay, const struct link_handlers *handlers, void *context)
{
    if (!relay->host || relay->frozen)
        return NULL;

    struct link *link = new_link(NULL, relay, handlers, context);

    establish(link);
    return link;
}

struct link *connect_process(const struct link_handlers *handlers, void *context,
                             const struct link_handlers *theirs)
{
    struct link *link = new_link(sim.current, NULL, handlers, context);

    link->other = new_link(NULL, sim.current, theirs, NULL);
    link->other->other = link;
    return link;
}

bool listen_for_users(struct loop *loop, const char *path, const struct link_handlers *handlers,
                      void *context, struct error *error)
{
    (void)loop, (void)path, (void)error;
    sim.current->for_users = (struct door){handlers, context};
    return true;
}

bool listen_for_hosts(struct loop *loop, struct credentials *credentials, const char *address,
                      const struct link_handlers *handlers, void *context, struct error *error)
{
    (void)loop, (void)credentials, (void)address, (void)error;
    sim.current->for_hosts = (struct door){handlers, context};
    return true;
}

void link_entrust(struct link *link)
{
    (void)link;
}

void link_hand_over(struct link *link, const struct link_handlers *handlers, void *context)
{
    link->handlers = handlers;
    link->context = context;
}

const struct identity *link_peer(const struct link *link)
{
    return &link->peer;
}

/* A simulated user has one request at a time, and so nothing to hold back. */
void link_pause(struct link *link, bool paused)
{
    (void)link, (void)paused;
}

size_t link_undelivered(const struct link *link)
{
    (void)link;
    return 0;
}

int64_t link_round_trip_ms(const struct link *link)
{
    (void)link;
    return sim.delay_ms;
}

size_t link_backlog(const struct link *link)
{
    (void)link;
    return 0;
}

void links_revoke(struct credentials *credentials, uint64_t serial)
{
    (void)credentials, (void)serial;
    violation("nothing is revoked in the simulator");
}
