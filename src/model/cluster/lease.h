/* lease.h - the nodes of elastic queues, from the order to their return.
 *
 * A node's record is committed before its provider hears of it, and deleted only after the provider
 * has said that it is gone. In between, any leader repeats the call that is due under the same id.
 * So a failover neither doubles a node nor leaks one. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* An owned record of a node as the queue would order it. */
NodeRecord *lease_template(const struct state *state, const struct queue *queue, const char *name);

/* How many more nodes the queue may order. */
int64_t lease_headroom(const struct state *state, const struct queue *queue);

/* The nodes that an elastic queue has, and up to `more` that it could order, as a list of their own
 * for room_when_empty(). The first `present` are copies of real ones. */
struct possible_nodes {
    struct node **nodes;
    size_t present, count;
    NodeRecord *template;
};

struct possible_nodes possible_nodes_new(const struct state *state, const struct queue *queue,
                                         int64_t more);
void possible_nodes_free(struct possible_nodes *possible);

struct outcome order_nodes(struct state *state, const OrderNodes *order);
struct outcome lease_news(struct state *state, const LeaseNews *news);

/* Does nothing for a node that is not leased. The caller saves the node. */
void lease_note_arrival(struct state *state, struct node *node);

bool lease_is_reclaimable(const struct node *node);

/* Takes a leased node out of service, and has it returned. `why` follows its name in an event. */
void lease_end(struct state *state, struct node *node, Phrase__Code why);

/* Whether `name` is that of a node that has been leased and returned, and so must not join again.
 */
bool lease_was_returned(const struct state *state, const char *name);
