/* partition.h - the nodes that a queue's jobs run on.
 *
 * A queue that has nodes of its own, lists some or is elastic runs its jobs only there: its
 * partition is the queue itself. All others share the nodes of no queue, and theirs is NULL. To
 * list a node does not take it from any other partition. */
#pragma once

#include "model/state/state.h"

struct node_list {
    char *text;        /* as it was set */
    struct text names; /* of nodes or features, each ended by a NUL */
    struct named *entries;
    struct tree by_name;
    size_t bit; /* in a struct queue_set */
    int64_t ncpus;
};

static inline bool queue_set_has(const struct queue_set *set, const struct queue *queue)
{
    return queue && queue->list && set->words[queue->list->bit / 64] >> queue->list->bit % 64 & 1;
}

static inline bool node_serves(const struct node *node, const struct queue *partition)
{
    return node->queue == partition || queue_set_has(&node->listed_by, partition);
}

const struct queue *queue_partition(const struct queue *queue);
int64_t partition_cpus(const struct state *state, const struct queue *queue);
bool queues_share_nodes(const struct state *state, const struct queue *a, const struct queue *b);

/* How many more queues may list their nodes. */
size_t node_lists_left(const struct state *state);

/* Call the first when a queue's record has changed or is about to go, and the second for a node's,
 * with -1 before its capacity changes and with 1 afterwards. */
void node_list_refresh(struct state *state, struct queue *queue, const char *text);
void node_lists_count(struct state *state, struct node *node, int64_t times);

void node_list_free(struct node_list *list); /* NULL is fine */

/* For the node summary, as it is made anew. */
void find_overlaps(const struct state *state);
