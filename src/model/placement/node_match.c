#include "model/placement/node_match.h"

#include <sys/param.h>

#include "model/placement/exclusion.h"
#include "model/placement/node_state.h"
#include "model/placement/sockets.h"
#include "model/placement/typed_gpus.h"
#include "model/resources/amount.h"
#include "model/resources/constraint.h"
#include "model/resources/gpu_types.h"
#include "model/resources/resource.h"
#include "model/resources/tasks.h"
#include "model/state/format.h"
#include "wire/ability.h"

struct fit_request fit_request_of(const struct state *state, const JobRecord *job,
                                  const struct queue *queue)
{
    exclusions_turn_to(state->exclusions, job->needs);
    return (struct fit_request){state, job->needs, job->owner, queue_partition(queue),
                                queue_node_order(state, queue)};
}

int64_t parts_requested(const struct fit_request *request, size_t chunk)
{
    return request->units ? request->units : request->needs->chunks[chunk]->count;
}

static bool node_offers(const struct fit_request *request, size_t chunk, const struct node *node,
                        const Amount *asked)
{
    if (same(asked->name, "host"))
        return same_ignoring_case(node->name, asked->text);
    if (same(asked->name, "not_hosts"))
        return !excludes(request->state, chunk, asked->text, node);

    const Amount *there = amounts_find(AMOUNTS(node->record, available), asked->name);

    if (format_has(request->state, 2) && *asked->text && same(asked->name, "gpu_type"))
        return has_gpu_types(request->needs->chunks[chunk], node);
    if (!there && node->record->agent && same(asked->name, "tmp_disk"))
        return node->record->agent->tmp_disk_bytes >= asked->number;
    return amount_satisfies(there, asked);
}

/* What the node lacks of those things that a chunk asks for apart from its amounts, or NULL. */
static const char *lacking_trait(const Chunk *wanted, const struct node *node)
{
    if (wanted->min_sockets && node_sockets(node) < wanted->min_sockets)
        return "sockets";
    if (wanted->min_cores_per_socket &&
        node->capacity.of[NCPUS] / node_sockets(node) < wanted->min_cores_per_socket)
        return "cores per socket";
    return constraint_holds(wanted->constraint, AMOUNTS(node->record, available)) ? NULL
                                                                                  : "features";
}

/* An agent of release 0.1.0 gives out any GPU. */
static int64_t abilities_needed(const struct fit_request *request, const Chunk *wanted,
                                const struct node *node)
{
    bool picks_gpus = node->gpu_type_count && format_has(request->state, 2) &&
                      amounts_find(AMOUNTS(wanted, amounts), "gpu_type");

    return request->needs->abilities | (picks_gpus ? ABILITY_SLURM : 0);
}

static enum hindrance mismatch(const struct fit_request *request, size_t chunk,
                               const struct node *node, const char **resource)
{
    const Chunk *wanted = request->needs->chunks[chunk];

    if (!node_serves(node, request->partition) || (request->leaves && !request->leaves[node->leaf]))
        return OTHER_PARTITION;
    for (size_t i = 0; i < wanted->n_amounts; i++) {
        if (!wanted->amounts[i]->consumable &&
            !node_offers(request, chunk, node, wanted->amounts[i])) {
            *resource = wanted->amounts[i]->name;
            return MISMATCH;
        }
    }

    *resource = lacking_trait(wanted, node);
    if (*resource)
        return MISMATCH;
    if (node->is_private && !same(node->record->machine->sole_user, request->owner))
        return OTHER_USER;
    if (request->in_principle)
        return UNHINDERED;
    if (!node->in_service)
        return OUT_OF_SERVICE;

    int64_t abilities = abilities_needed(request, wanted, node);

    return abilities && abilities & ~node_abilities(node->record) ? UNABLE : UNHINDERED;
}

struct obstacle node_mismatch(const struct fit_request *request, size_t chunk,
                              const struct node *node)
{
    struct obstacle obstacle = {0};

    obstacle.hindrance = mismatch(request, chunk, node, &obstacle.resource);
    return obstacle;
}

struct piece tasks_on(const Needs *needs, const struct node *node, int64_t count, int64_t ngpus)
{
    const TaskRequest *tasks = needs->tasks;
    const int64_t *capacity = node->capacity.of;
    struct task_share share = tasks_share(tasks, count, ngpus);

    /* Of all the CPUs and GPUs, those that it did not ask for bring only the memory that there is.
     */
    if (tasks->exclusive) {
        share.ncpus = MAX(share.ncpus, capacity[NCPUS]);
        share.ngpus = MAX(share.ngpus, capacity[NGPUS]);
        share.mem_bytes = MAX(share.mem_bytes, MIN(tasks_memory(tasks, share), capacity[MEM]));
    }
    return (struct piece){node,
                          0,
                          1,
                          share.ncpus,
                          tasks->all_mem ? capacity[MEM] : share.mem_bytes,
                          true,
                          count,
                          MAX(share.ngpus - chunk_gpus(needs->chunks[0]), 0)};
}

struct piece part_on(const Needs *needs, size_t chunk, const struct node *node)
{
    if (needs->unit == UNIT__NODE_OF_TASKS) {
        struct task_share least = tasks_least_share(needs->tasks);

        return tasks_on(needs, node, least.tasks, least.ngpus);
    }

    struct piece part = {node, chunk, 1, needs->chunks[chunk]->ncpus,
                         needs->chunks[chunk]->mem_bytes};
    int64_t ncpus = MAX(node->capacity.of[NCPUS], 1);

    if (needs->unit == UNIT__HOST) {
        part.ncpus = ncpus;
    } else if (needs->unit == UNIT__SOCKET) {
        int64_t sockets = node_sockets(node);

        part.ncpus = ncpus / sockets;
        part.mem_bytes = part.mem_bytes ? part.mem_bytes : node->capacity.of[MEM] / sockets;
    }
    return part;
}

static int64_t at_most(int64_t count, int64_t has, int64_t needs)
{
    if (needs == 0)
        return count;
    return has < needs ? 0 : MIN(count, has / needs);
}

int64_t parts_on(const struct fit_request *request, size_t chunk, const struct node *node,
                 const int64_t *slots, bool is_ours)
{
    const Needs *needs = request->needs;
    const Chunk *wanted = needs->chunks[chunk];
    const char *unused;

    if (slots[NCPUS] < wanted->ncpus || mismatch(request, chunk, node, &unused) ||
        (needs->exclusive && !is_ours && slots[NCPUS] < node->capacity.of[NCPUS]))
        return 0;

    struct piece part = part_on(needs, chunk, node);
    int64_t count = needs->arrangement == ARRANGEMENT__SCATTER ? !is_ours : INT64_MAX;

    count = at_most(at_most(count, slots[NCPUS], part.ncpus), slots[MEM], part.mem_bytes);
    if (needs->unit == UNIT__SOCKET)
        count = MIN(count, (request->in_forecast ? sure_sockets : whole_sockets)(
                               request->state, node, slots[NCPUS]));
    for (size_t i = 0; i < wanted->n_amounts; i++)
        if (wanted->amounts[i]->consumable)
            count = at_most(count, slots[wanted->amounts[i]->slot], wanted->amounts[i]->number);
    if (part.extra_gpus && piece_gpus(needs, &part) > slots[NGPUS])
        return 0;
    while (wanted->n_amounts > 1 && count > 0 &&
           !typed_gpus_fit(request->state, wanted, count * chunk_gpus(wanted), node, slots))
        count--;
    return needs->arrangement == ARRANGEMENT__PACK && count < parts_requested(request, chunk)
               ? 0
               : count;
}

bool tells_nodes_apart(const struct fit_request *request, size_t chunk)
{
    struct amounts amounts = AMOUNTS(request->needs->chunks[chunk], amounts);

    return request->familiar || request->needs->n_chunks > 1 ||
           request->needs->unit == UNIT__SOCKET || amounts_find(amounts, "host") ||
           amounts_find(amounts, "not_hosts") ||
           (request->needs->tasks && *request->needs->tasks->required_nodes);
}

bool next_stretch(struct stretch *stretch, const struct fit_request *request, size_t chunk,
                  const struct room *room)
{
    const Chunk *wanted = request->needs->chunks[chunk];

    stretch->first = room_next_with(room, stretch->first + stretch->count, wanted->ncpus);
    if (stretch->first == room->count)
        return false;
    stretch->count =
        room_run(room, stretch->first, tells_nodes_apart(request, chunk) ? 1 : stretch->most);
    return true;
}

int64_t parts_in(const struct fit_request *request, size_t chunk, const struct room *room,
                 int64_t enough)
{
    int64_t parts = 0;

    for (struct stretch alike = {.most = (size_t)enough};
         parts < enough && next_stretch(&alike, request, chunk, room);) {
        const struct node *node = room->nodes[alike.first];

        parts += (int64_t)alike.count * parts_on(request, chunk, node, room_on(room, node), false);
    }
    return parts;
}

static struct obstacle shortage(const struct fit_request *request, size_t chunk,
                                const struct node *node, const int64_t *slots,
                                enum hindrance hindrance)
{
    struct piece part = part_on(request->needs, chunk, node);
    int64_t together =
        request->needs->arrangement == ARRANGEMENT__PACK ? parts_requested(request, chunk) : 1;
    struct resources wanted = {{[NCPUS] = part.ncpus, [MEM] = part.mem_bytes}};

    amounts_count(AMOUNTS(request->needs->chunks[chunk], amounts), wanted.of, 1);
    wanted.of[NGPUS] += part.extra_gpus;
    for (uint32_t slot = 0; slot < request->state->node_slots; slot++) {
        if (wanted.of[slot] > 0 && together * wanted.of[slot] > slots[slot]) {
            struct resource resource = resource_in(request->state, slot);

            return (struct obstacle){hindrance, resource.name, resource.type, MAX(slots[slot], 0),
                                     together * wanted.of[slot]};
        }
    }
    if (!typed_gpus_fit(request->state, request->needs->chunks[chunk],
                        together * (wanted.of[NGPUS] - part.extra_gpus), node, slots))
        return (struct obstacle){hindrance, "ngpus of its type", TYPE__INTEGER,
                                 .needs = wanted.of[NGPUS]};
    return (struct obstacle){UNHINDERED};
}

struct obstacle node_obstacle(const struct fit_request *request, size_t chunk,
                              const struct node *node, const int64_t *slots)
{
    struct obstacle obstacle = node_mismatch(request, chunk, node);
    int64_t empty[MAX_ROOM_WIDTH];

    node_room_when_empty(request->state, node, empty);
    if (!obstacle.hindrance)
        obstacle = shortage(request, chunk, node, empty, TOO_SMALL);
    if (!obstacle.hindrance && request->needs->exclusive && slots[NCPUS] < node->capacity.of[NCPUS])
        obstacle.hindrance = NOT_EMPTY;
    return obstacle.hindrance ? obstacle : shortage(request, chunk, node, slots, TOO_FULL);
}

const Amount *cluster_obstacle(const struct fit_request *request, const struct resources *room)
{
    for (size_t i = 0; i < request->needs->n_amounts; i++) {
        const Amount *asked = request->needs->amounts[i];
        const Amount *there = amounts_find(AMOUNTS(request->state->server, available), asked->name);

        if (asked->consumable ? asked->number > 0 && asked->number > room->of[asked->slot]
                              : there && !amount_satisfies(there, asked))
            return asked;
    }
    return NULL;
}
