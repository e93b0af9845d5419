#include "model/cluster/lease.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/cluster/catalog.h"
#include "model/cluster/node.h"
#include "model/policy/queue.h"
#include "model/state/event.h"

#define INFIX "-lease" /* a node is called QUEUE-leaseN */

enum {
    DEFAULT_NCPUS = 8,
    DEFAULT_GIB_PER_CPU = 4,
    MAX_QUEUE_PART = MAX_NAME_LENGTH - 26,
};

static void offer(NodeRecord *node, struct amounts amounts)
{
    for (size_t i = 0; i < amounts.count; i++)
        amounts_put(AMOUNTS_OF(node, available), wire_copy(amounts.all[i]));
}

static int64_t offer_unless_set(const struct state *state, NodeRecord *node, uint32_t slot,
                                int64_t number)
{
    struct resource resource = resource_in(state, slot);

    if (!amounts_find(AMOUNTS(node, available), resource.name))
        amounts_put(AMOUNTS_OF(node, available), amount_new(&resource, number));
    return amounts_find(AMOUNTS(node, available), resource.name)->number;
}

NodeRecord *lease_template(const struct state *state, const struct queue *queue, const char *name)
{
    NodeRecord *node = catalog_new_record(state, catalog_of(KIND__NODE), name);

    wire_set(&node->queue, queue->name);
    offer(node, AMOUNTS(state->server->policy, provision_node));
    offer(node, AMOUNTS(queue->record->policy, provision_node));

    int64_t ncpus = offer_unless_set(state, node, NCPUS, DEFAULT_NCPUS);

    offer_unless_set(state, node, MEM, MIN(ncpus * DEFAULT_GIB_PER_CPU * GIB, MAX_SIZE_BYTES));
    offer_unless_set(state, node, NGPUS, 0);
    return node;
}

int64_t lease_headroom(const struct state *state, const struct queue *queue)
{
    int64_t left = POLICY_NUMBER(state, queue, provision_max_nodes);

    for (size_t i = 0; i < tree_count(&state->nodes) && queue->node_count > 0; i++)
        left -= state->roster[i]->queue == queue && state->roster[i]->record->lease;
    return MAX(left, 0);
}

static void add_copy(struct possible_nodes *possible, const struct node *node)
{
    struct node *copy = NEW(struct node);

    *copy = *node;
    copy->index = possible->count;
    APPEND(possible->nodes, possible->count, copy);
}

struct possible_nodes possible_nodes_new(const struct state *state, const struct queue *queue,
                                         int64_t more)
{
    struct possible_nodes possible = {.template = lease_template(state, queue, "")};
    struct node future = {"", possible.template, .queue = (struct queue *)queue,
                          .capacity = node_capacity(possible.template)};

    for (size_t i = 0; i < tree_count(&state->nodes) && queue->node_count > 0; i++)
        if (state->roster[i]->queue == queue)
            add_copy(&possible, state->roster[i]);
    possible.present = possible.count;
    for (int64_t i = MIN(more, lease_headroom(state, queue)); i > 0; i--)
        add_copy(&possible, &future);
    return possible;
}

void possible_nodes_free(struct possible_nodes *possible)
{
    for (size_t i = 0; i < possible->count; i++)
        free(possible->nodes[i]);
    free(possible->nodes);
    wire_free(possible->template);
}

static void enter_phase(struct state *state, struct node *node, Lease__Phase phase)
{
    node->record->lease->phase = phase;
    node->record->lease->since_ms = node->record->lease->last_used_ms = state->server->now_ms;
    catalog_save(state, KIND__NODE, node);
}

static void order_node(struct state *state, const struct queue *queue)
{
    char *name = NULL;

    do {
        free(name);
        name = format_string("%.*s" INFIX "%" PRIu64, MAX_QUEUE_PART, queue->name,
                             ++state->server->last_lease);
    } while (state_node(state, name));

    NodeRecord *record = lease_template(state, queue, name);

    /* The time tells it from the leases of a cluster of the same name, or from before a restore. */
    record->lease = WIRE_NEW(lease);
    wire_printf(&record->lease->id, "%s-%" PRIu64 "-%" PRIx64, state->server->name,
                state->server->last_lease, (uint64_t)state->server->now_ms);
    enter_phase(state, catalog_add(state, catalog_of(KIND__NODE), record), LEASE__PHASE__ORDERED);
    add_event(state, "node", PHRASE(NODE_ORDERED, WORD(name), WORD(queue->name)));
    free(name);
}

struct outcome order_nodes(struct state *state, const OrderNodes *order)
{
    const struct queue *queue = state_queue(state, order->queue);

    if (!queue || !queue_is_elastic(queue))
        return refuse(STATUS__UNKNOWN_QUEUE, "the queue is not elastic");
    for (int64_t i = MIN(order->count, lease_headroom(state, queue)); i > 0; i--)
        order_node(state, queue);
    return done();
}

static void note_failure(struct state *state, struct queue *queue, const char *reason)
{
    wire_set(&queue->record->provision_failure, reason);
    queue->record->provision_failed_ms = *reason ? state->server->now_ms : 0;
    catalog_save(state, KIND__QUEUE, queue);
}

void lease_note_arrival(struct state *state, struct node *node)
{
    if (node->record->lease && node->record->lease->phase < LEASE__PHASE__IN_USE) {
        enter_phase(state, node, LEASE__PHASE__IN_USE);
        note_failure(state, node->queue, "");
    }
}

bool lease_is_reclaimable(const struct node *node)
{
    return node->record->lease && node->queue->record->reclaimable;
}

void lease_end(struct state *state, struct node *node, Phrase__Code why)
{
    if (node->record->lease->phase == LEASE__PHASE__RETURNING)
        return;
    add_event(state, "node", PHRASE(NODE_RETURNING, WORD(node->name), CAUSE(PHRASE_OF(why))));
    enter_phase(state, node, LEASE__PHASE__RETURNING);
    node_lose_jobs(state, node, why);
}

struct outcome lease_news(struct state *state, const LeaseNews *news)
{
    struct node *node = state_node(state, news->node);

    if (!node || !node->record->lease)
        return refuse(STATUS__UNKNOWN_NODE, "the node is not leased");

    Lease__Phase phase = node->record->lease->phase;
    bool is_empty = node->jobs == 0;

    if (news->what == LEASE_NEWS__WHAT__GRANTED && phase == LEASE__PHASE__ORDERED) {
        enter_phase(state, node, LEASE__PHASE__BOOTING);
    } else if (news->what == LEASE_NEWS__WHAT__FAILED && phase < LEASE__PHASE__IN_USE) {
        add_event(state, "node",
                  PHRASE(NODE_NOT_PROVISIONED, WORD(node->name), WORD(news->reason)));
        note_failure(state, node->queue, news->reason);
        lease_end(state, node, PHRASE__CODE__HAS_NOT_COME);
    } else if (news->what == LEASE_NEWS__WHAT__UNNEEDED && is_empty) {
        lease_end(state, node, node->record->down ? PHRASE__CODE__IS_DOWN : PHRASE__CODE__IS_IDLE);
    } else if (news->what == LEASE_NEWS__WHAT__RETURNED && phase == LEASE__PHASE__RETURNING &&
               is_empty) {
        add_event(state, "node", PHRASE(NODE_RETURNED, WORD(node->name)));
        catalog_delete(state, KIND__NODE, node);
    } else {
        return refuse(STATUS__BUSY, "the lease has moved on");
    }
    return done();
}

bool lease_was_returned(const struct state *state, const char *name)
{
    const char *infix = strrchr(name, '-');
    struct error unused;
    int64_t number;

    return infix && starts_with(infix, INFIX) && !state_node(state, name) &&
           parse_integer(infix + strlen(INFIX), 1, (int64_t)state->server->last_lease, &number,
                         &unused);
}
