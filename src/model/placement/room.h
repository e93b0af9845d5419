/* room.h - what is free on a list of nodes, and in the cluster as a whole. */
#pragma once

#include "model/state/state.h"

/* A suspended job gives back its CPUs, and keeps the rest. An exclusive job counts as holding all
 * the CPUs of its nodes, which keeps every other job off them. */
enum holding {
    HOLDS_CPUS = 1,
    HOLDS_REST = 2,
    HOLDS_ALL = HOLDS_CPUS | HOLDS_REST,
};

/* Amounts may be negative: a manager can shrink a node, and a victim takes a while to end. */
struct room {
    struct node *const *nodes; /* in natural name order, each at its index */
    size_t count;
    size_t width;          /* slots to a node */
    size_t first_gpu_type; /* of those; see typed_gpus.h */
    int64_t *cells;        /* owned */
    const bool *repeats;   /* as in the node summary; NULL for other nodes than the state's */
    struct resources cluster;
};

struct room room_now(const struct state *state);
struct room room_when_empty(const struct state *state, struct node *const *nodes, size_t count);
struct room room_copy(const struct room *room);
void room_free(struct room *room);

static inline int64_t *room_on(const struct room *room, const struct node *node)
{
    return room->cells + node->index * room->width;
}

/* How many nodes from number `index` on are alike and have the same room; from 1 to `most`. What
 * holds for one of them holds for all, unless it is a matter of names. */
size_t room_run(const struct room *room, size_t index, size_t most);

/* The first node from number `index` on that has so many CPUs free, or else their count. */
size_t room_next_with(const struct room *room, size_t index, int64_t ncpus);

/* These two fill in room_width() slots. */
enum {
    MAX_ROOM_WIDTH = SLOT_COUNT + MAX_GPU_TYPES
};
size_t room_width(const struct state *state);
void node_room(const struct state *state, const struct node *node, int64_t *slots);
void node_room_when_empty(const struct state *state, const struct node *node, int64_t *slots);

int64_t node_free_cpus(const struct node *node);
struct resources cluster_room(const struct state *state);

/* These add what a job holds, `times` times: -1 takes it, and 1 gives it back. */
void room_adjust(struct room *room, const Needs *needs, const struct fit *fit, enum holding what,
                 int64_t times);
void room_adjust_piece(struct room *room, const Needs *needs, const struct piece *piece,
                       enum holding what, int64_t times);

/* Makes each amount the lesser of the two. */
void room_confine(struct room *room, const struct room *limit);

/* The free CPUs of the nodes in service. */
int64_t room_cpus(const struct room *room);
