/* configure.c - create, change and delete queues and nodes, and change the server.
 *
 * Settings are tried on a copy of the record, so a request takes effect whole or not at all. */
#include "model/attribute.h"
#include "model/caller.h"
#include "model/event.h"
#include "model/line.h"
#include "model/node.h"
#include "model/verbs.h"

/* Puts the draft in the record's place, and leaves the old record in `draft`. */
#define SWAP(record, draft)                                                                        \
    do {                                                                                           \
        void *old = record;                                                                        \
        (record) = draft;                                                                          \
        (draft) = old;                                                                             \
    } while (0)

static struct outcome check_new(const char *noun, const char *name, bool exists)
{
    struct error error;

    if (exists)
        return refuse(STATUS__EXISTS, "%s %s exists already", noun, name);
    return check_name(name, &error) ? done() : refuse(STATUS__BAD_VALUE, "%s", error.text);
}

static struct outcome configure_server(struct state *state, const Configure *request)
{
    if (request->action != CONFIGURE__ACTION__SET)
        return refuse(STATUS__BAD_REQUEST, "the server can be neither created nor deleted");
    if (*request->name && !same(request->name, state->server->name))
        return refuse(STATUS__BAD_VALUE, "this server is %s, not %.64s", state->server->name,
                      request->name);

    ServerRecord *draft = wire_copy(state->server);
    struct outcome outcome =
        attributes_set(&server_table, draft, request->settings, request->n_settings);

    if (!refused(&outcome) && *draft->default_queue && !state_queue(state, draft->default_queue))
        outcome = refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", draft->default_queue);
    if (!refused(&outcome))
        SWAP(state->server, draft);
    wire_free(draft);
    return outcome;
}

struct queue *create_queue(struct state *state, const char *name)
{
    QueueRecord *record = WIRE_NEW(queue_record);

    wire_set(&record->name, name);
    attributes_initialize(&queue_table, record);
    return state_add_queue(state, record);
}

static struct outcome set_queue(struct state *state, struct queue *queue, const Configure *request)
{
    QueueRecord *draft = wire_copy(queue->record);
    struct outcome outcome =
        attributes_set(&queue_table, draft, request->settings, request->n_settings);

    if (!refused(&outcome)) {
        SWAP(queue->record, draft);
        queue->name = queue->record->name;
        if (queue->record->priority != draft->priority)
            line_reorder(state, queue);
        state_save_queue(state, queue);
    }
    wire_free(draft);
    return outcome;
}

static struct outcome delete_queue(struct state *state, struct queue *queue)
{
    for (int job_state = 0; job_state < LIVE_STATES; job_state++)
        if (queue->jobs[job_state])
            return refuse(STATUS__BUSY, "queue %s has jobs; disable it, and let them end",
                          queue->name);
    if (same(state->server->default_queue, queue->name))
        return refuse(STATUS__BUSY, "%s is the server's default_queue; change that first",
                      queue->name);
    state_delete_queue(state, queue);
    return done();
}

static struct outcome configure_queue(struct state *state, const Configure *request)
{
    struct queue *queue = state_queue(state, request->name);

    if (request->action == CONFIGURE__ACTION__CREATE) {
        struct outcome outcome = check_new("queue", request->name, queue);

        if (refused(&outcome))
            return outcome;
        queue = create_queue(state, request->name);
        outcome = set_queue(state, queue, request);
        if (refused(&outcome))
            state_delete_queue(state, queue);
        return outcome;
    }
    if (!queue)
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", request->name);
    return request->action == CONFIGURE__ACTION__DELETE ? delete_queue(state, queue)
                                                        : set_queue(state, queue, request);
}

static struct outcome set_node(struct state *state, struct node *node, const Configure *request)
{
    NodeRecord *draft = wire_copy(node->record);
    struct outcome outcome =
        attributes_set(&node_table, draft, request->settings, request->n_settings);

    if (!refused(&outcome)) {
        SWAP(node->record, draft);
        node->name = node->record->name;
        state_save_node(state, node);
    }
    wire_free(draft);
    return outcome;
}

static struct outcome delete_node(struct state *state, struct node *node)
{
    bool connected = !node->record->down;

    if (tree_count(&node->allocations) > 0)
        return refuse(STATUS__BUSY, "node %s runs jobs; set it offline, and let them end",
                      node->name);
    state_delete_node(state, node);
    return connected ? done_but("stop the node's agent, or it joins again when it next connects")
                     : done();
}

static struct outcome configure_node(struct state *state, const Configure *request)
{
    struct node *node = state_node(state, request->name);

    if (request->action == CONFIGURE__ACTION__CREATE) {
        struct outcome outcome = check_new("node", request->name, node);

        if (refused(&outcome))
            return outcome;
        node = create_node(state, request->name);
        outcome = set_node(state, node, request);
        if (refused(&outcome))
            state_delete_node(state, node);
        return outcome;
    }
    if (!node)
        return refuse(STATUS__UNKNOWN_NODE, "there is no node %.64s", request->name);
    return request->action == CONFIGURE__ACTION__DELETE ? delete_node(state, node)
                                                        : set_node(state, node, request);
}

static void tell_who_did_it(struct state *state, const Caller *caller, const Configure *request)
{
    static const char *const actions[] = {"set", "created", "deleted"};
    static const char *const kinds[] = {"server", "queue ", "node "};
    static const char *const operators[] = {" = ", " to its default", " += ", " -= "};
    struct text settings = {0};

    for (size_t i = 0; request->action != CONFIGURE__ACTION__DELETE && i < request->n_settings;
         i++) {
        const Setting *setting = request->settings[i];

        text_printf(&settings, "%s%s%s%s", i ? ", " : " ", setting->name,
                    operators[setting->operation], setting->value);
    }
    add_event(state, "setting", "%s@%s %s %s%s%s", caller->user, caller->host,
              actions[request->action], kinds[request->kind],
              request->kind == KIND__SERVER ? "" : request->name, text_string(&settings));
    text_free(&settings);
}

static struct outcome configure_object(struct state *state, const Configure *request)
{
    if ((unsigned)request->action > CONFIGURE__ACTION__DELETE)
        return refuse(STATUS__BAD_REQUEST, "unknown action");

    switch (request->kind) {
    case KIND__SERVER:
        return configure_server(state, request);
    case KIND__QUEUE:
        return configure_queue(state, request);
    case KIND__NODE:
        return configure_node(state, request);
    default:
        return refuse(STATUS__BAD_REQUEST, "only the server, queues and nodes can be configured");
    }
}

struct outcome configure(struct state *state, const Caller *caller, const Configure *request)
{
    struct outcome outcome = require_manager(state, caller);

    if (!refused(&outcome))
        outcome = configure_object(state, request);
    if (!refused(&outcome))
        tell_who_did_it(state, caller, request);
    return outcome;
}
