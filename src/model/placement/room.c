#include "model/placement/room.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/node_summary.h"
#include "model/placement/typed_gpus.h"
#include "model/resources/amount.h"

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

int64_t node_free_cpus(const struct node *node)
{
    return node->capacity.of[NCPUS] * (1 - node->exclusive_jobs) - node->shared_cpus;
}

size_t room_width(const struct state *state)
{
    return state->node_slots + state->gpu_type_slots;
}

void node_room(const struct state *state, const struct node *node, int64_t *slots)
{
    slots[NCPUS] = node_free_cpus(node);
    for (size_t slot = NCPUS + 1; slot < state->node_slots; slot++)
        slots[slot] = node->capacity.of[slot] - node->used.of[slot];
    for (size_t type = 0; type < state->gpu_type_slots; type++)
        slots[state->node_slots + type] = node->free_gpus[type];
}

void node_room_when_empty(const struct state *state, const struct node *node, int64_t *slots)
{
    memcpy(slots, node->capacity.of, state->node_slots * sizeof *slots);
    if (node->gpu_type_count == 0)
        return;

    struct gpu_types types = gpu_types_of(node);

    for (size_t type = 0; type < types.count; type++)
        slots[state->node_slots + type] = types.all[type].count;
}

static struct room room_new(const struct state *state, struct node *const *nodes, size_t count,
                            struct resources cluster)
{
    return (struct room){nodes,
                         count,
                         room_width(state),
                         state->node_slots,
                         NEW_ARRAY(int64_t, count * room_width(state)),
                         nodes == state->roster ? node_summary_of(state)->repeats : NULL,
                         cluster};
}

struct room room_now(const struct state *state)
{
    struct room room =
        room_new(state, state->roster, tree_count(&state->nodes), cluster_room(state));

    memcpy(room.cells, node_summary_of(state)->cells, room.count * room.width * sizeof(int64_t));
    return room;
}

struct room room_when_empty(const struct state *state, struct node *const *nodes, size_t count)
{
    struct room room = room_new(state, nodes, count, cluster_capacity(state));

    for (size_t i = 0, like = 0; i < count; i++) {
        like = room.repeats && room.repeats[i] ? like : i;
        node_room_when_empty(state, nodes[like], room.cells + i * room.width);
    }
    return room;
}

struct room room_copy(const struct room *room)
{
    struct room copy = *room;

    copy.cells = must(malloc(room->count * room->width * sizeof(int64_t) + 1));
    memcpy(copy.cells, room->cells, room->count * room->width * sizeof(int64_t));
    return copy;
}

void room_free(struct room *room)
{
    free(room->cells);
    room->cells = NULL;
}

void room_adjust_piece(struct room *room, const Needs *needs, const struct piece *piece,
                       enum holding what, int64_t times)
{
    int64_t *slots = room_on(room, piece->node);

    if (what & HOLDS_CPUS)
        slots[NCPUS] += times * (needs->exclusive ? piece->opens * piece->node->capacity.of[NCPUS]
                                                  : piece->count * piece->ncpus);
    if (what & HOLDS_REST) {
        slots[MEM] += times * piece->count * piece->mem_bytes;
        amounts_count(AMOUNTS(needs->chunks[piece->chunk], amounts), slots, times * piece->count);
        slots[NGPUS] += times * piece->extra_gpus;
        typed_gpus_count(needs, piece, slots + room->first_gpu_type, times);
    }
}

void room_adjust(struct room *room, const Needs *needs, const struct fit *fit, enum holding what,
                 int64_t times)
{
    EACH_PIECE (piece, fit)
        room_adjust_piece(room, needs, piece, what, times);
    if (what & HOLDS_REST)
        amounts_count(AMOUNTS(needs, amounts), room->cluster.of, times);
}

void room_confine(struct room *room, const struct room *limit)
{
    for (size_t i = 0; i < room->count * room->width; i++)
        room->cells[i] = MIN(room->cells[i], limit->cells[i]);
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        room->cluster.of[slot] = MIN(room->cluster.of[slot], limit->cluster.of[slot]);
}

size_t room_run(const struct room *room, size_t index, size_t most)
{
    size_t end = index + 1;

    for (; room->repeats && end < room->count && end - index < most && room->repeats[end]; end++)
        for (size_t slot = 0; slot < room->width; slot++)
            if (room->cells[end * room->width + slot] != room->cells[index * room->width + slot])
                return end - index;
    return end - index;
}

size_t room_next_with(const struct room *room, size_t index, int64_t ncpus)
{
    while (index < room->count && room->cells[index * room->width + NCPUS] < ncpus)
        index++;
    return index;
}

int64_t room_cpus(const struct room *room)
{
    bool in_service = false;
    int64_t cpus = 0;

    for (size_t i = 0; i < room->count; i++) {
        if (!room->repeats || !room->repeats[i])
            in_service = room->nodes[i]->in_service;
        cpus += in_service ? MAX(room->cells[i * room->width + NCPUS], 0) : 0;
    }
    return cpus;
}
