#include "model/room.h"

#include <sys/param.h>

#include "base/alloc.h"

/* Of a cluster's resource that the server sets no amount for, there is always enough. */
#define PLENTY (INT64_MAX / 2)

static struct resources cluster_capacity(const struct state *state)
{
    const ServerRecord *server = state->server;
    struct resources capacity;

    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        capacity.of[slot] = PLENTY;
    for (size_t i = 0; i < server->n_available; i++)
        if (server->available[i]->consumable)
            capacity.of[server->available[i]->slot] = server->available[i]->number;
    return capacity;
}

struct resources cluster_room(const struct state *state)
{
    struct resources room = cluster_capacity(state);

    resources_add(&room, &state->used, -1);
    return room;
}

void node_room(const struct node *node, size_t width, int64_t *slots)
{
    slots[NCPUS] = node->capacity.of[NCPUS] * (1 - node->exclusive_jobs) - node->shared_cpus;
    for (size_t slot = NCPUS + 1; slot < width; slot++)
        slots[slot] = node->capacity.of[slot] - node->used.of[slot];
}

static struct room room_new(const struct state *state, struct node *const *nodes, size_t count,
                            struct resources cluster)
{
    return (struct room){nodes, count, state->node_slots,
                         NEW_ARRAY(int64_t, count * state->node_slots), cluster};
}

struct room room_now(const struct state *state)
{
    struct room room =
        room_new(state, state->roster, tree_count(&state->nodes), cluster_room(state));

    for (size_t i = 0; i < room.count; i++)
        node_room(room.nodes[i], room.width, room.cells + i * room.width);
    return room;
}

struct room room_when_empty(const struct state *state, struct node *const *nodes, size_t count)
{
    struct room room = room_new(state, nodes, count, cluster_capacity(state));

    for (size_t i = 0; i < count; i++)
        memcpy(room_on(&room, nodes[i]), nodes[i]->capacity.of, room.width * sizeof(int64_t));
    return room;
}

struct room room_copy(const struct room *room)
{
    struct room copy = *room;

    copy.cells = NEW_ARRAY(int64_t, room->count * room->width);
    memcpy(copy.cells, room->cells, room->count * room->width * sizeof(int64_t));
    return copy;
}

void room_free(struct room *room)
{
    free(room->cells);
    room->cells = NULL;
}

void room_adjust_piece(struct room *room, const JobRecord *job, const struct piece *piece,
                       enum holding what, int64_t times)
{
    int64_t *slots = room_on(room, piece->node);

    if (what & HOLDS_CPUS)
        slots[NCPUS] += times * (job->exclusive ? piece->opens * piece->node->capacity.of[NCPUS]
                                                : piece->count * piece->ncpus);
    if (what & HOLDS_REST) {
        slots[MEM] += times * piece->count * piece->mem_bytes;
        amounts_count(AMOUNTS(job->chunks[piece->chunk], amounts), slots, times * piece->count);
    }
}

void room_adjust(struct room *room, const JobRecord *job, const struct fit *fit, enum holding what,
                 int64_t times)
{
    EACH_PIECE (piece, fit)
        room_adjust_piece(room, job, piece, what, times);
    if (what & HOLDS_REST)
        amounts_count(AMOUNTS(job, amounts), room->cluster.of, times);
}

void room_confine(struct room *room, const struct room *limit)
{
    for (size_t i = 0; i < room->count * room->width; i++)
        room->cells[i] = MIN(room->cells[i], limit->cells[i]);
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        room->cluster.of[slot] = MIN(room->cluster.of[slot], limit->cluster.of[slot]);
}

int64_t room_cpus(const struct room *room)
{
    int64_t cpus = 0;

    for (size_t i = 0; i < room->count; i++)
        if (room->cells[i * room->width + NCPUS] > 0 && room->nodes[i]->in_service)
            cpus += room->cells[i * room->width + NCPUS];
    return cpus;
}
