#include "model/placement/node_state.h"

#include "model/placement/room.h"

#include <sys/param.h>

struct resources node_capacity(const NodeRecord *node)
{
    const Machine *machine = node->machine;
    struct resources capacity = {
        {[NCPUS] = machine->ncpus, [MEM] = machine->mem_bytes, [NGPUS] = machine->ngpus}};

    for (size_t i = 0; i < node->n_available; i++)
        if (node->available[i]->consumable)
            capacity.of[node->available[i]->slot] = node->available[i]->number;
    return capacity;
}

int64_t node_sockets(const struct node *node)
{
    return MAX(MIN(node->record->machine->sockets, node->capacity.of[NCPUS]), 1);
}

const char *node_fault(const NodeRecord *node)
{
    return node->agent ? node->agent->fault : "";
}

int64_t node_abilities(const NodeRecord *node)
{
    return node->agent ? node->agent->abilities : 0;
}

bool node_is_sound(const NodeRecord *node)
{
    return !node->down && !*node->machine->sickness && !*node_fault(node);
}

bool node_can_serve(const NodeRecord *node)
{
    return node_is_sound(node) && !node->offline &&
           (!node->turn || node->turn->phase <= NODE_TURN__PHASE__DRAINING) &&
           (!node->lease || node->lease->phase == LEASE__PHASE__IN_USE);
}

const char *node_state_name(const struct node *node)
{
    const Lease *lease = node->record->lease;

    if (lease && lease->phase < LEASE__PHASE__IN_USE)
        return "provisioning";
    if (node->record->down || node->record->set_down)
        return node->record->offline ? "down,offline" : "down";
    if (!node->in_service)
        return "offline";
    if (node->exclusive_jobs > 0)
        return "job-exclusive";
    return node_free_cpus(node) > 0 ? "free" : "job-busy";
}
