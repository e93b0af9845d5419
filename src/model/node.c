#include "model/node.h"

#include <string.h>

#include "base/alloc.h"
#include "model/attempt.h"
#include "model/event.h"
#include "model/fit.h"

struct node *create_node(struct state *state, const char *name)
{
    NodeRecord *record = WIRE_NEW(node_record);

    wire_set(&record->name, name);
    record->machine = WIRE_NEW(machine);
    record->down = true;
    return state_add_node(state, record);
}

static void lose_jobs(struct state *state, struct node *node, const char *what_happened)
{
    char *reason = format_string("node %s %s", node->name, what_happened);
    uint64_t id = 0;

    for (const struct allocation *allocation; (allocation = tree_after(&node->allocations, &id));) {
        struct job *job = allocation->job;

        id = job->id;
        if (job->allocations[0].node == node)
            attempt_lose(state, job, reason);
        else
            attempt_interrupt(state, job, reason);
    }
    free(reason);
}

static bool is_short_text(const char *text)
{
    return is_printable(text) && strlen(text) <= MAX_ACCOUNT_LENGTH;
}

bool machine_is_plausible(const Machine *machine)
{
    return machine && *machine->boot && is_short_text(machine->boot) &&
           is_short_text(machine->sole_user) && is_short_text(machine->confinement) &&
           is_short_text(machine->sickness) && machine->ncpus > 0 && machine->ncpus <= MAX_CPUS &&
           machine->mem_bytes > 0 && machine->mem_bytes <= MAX_SIZE_BYTES;
}

static void tell_of_changes(struct state *state, const struct node *node, const Machine *now)
{
    const Machine *before = node->record->machine;

    if (!*before->boot)
        add_event(state, "node", "%s has joined", node->name);
    else if (!same(before->boot, now->boot))
        add_event(state, "node", "%s is up after a reboot", node->name);
    else if (node->record->down)
        add_event(state, "node", "%s is up", node->name);

    if (*now->sickness && !*before->sickness)
        add_event(state, "node", "%s fails its health check: %s", node->name, now->sickness);
    else if (*before->sickness && !*now->sickness)
        add_event(state, "node", "%s passes its health check", node->name);
}

struct outcome node_register(struct state *state, const RegisterNode *request)
{
    struct outcome outcome = done();
    struct node *node = state_node(state, request->node);

    if (!check_name(request->node, &outcome.reason) || !machine_is_plausible(request->machine))
        return refuse(STATUS__BAD_REQUEST, "its name or its description of itself is malformed");

    if (!node)
        node = create_node(state, request->node);
    tell_of_changes(state, node, request->machine);
    if (!same(node->record->machine->boot, request->machine->boot))
        lose_jobs(state, node, "has restarted");
    wire_free(node->record->machine);
    node->record->machine = wire_copy(request->machine);
    node->record->down = false;
    state_save_node(state, node);
    return outcome;
}

struct outcome node_silent(struct state *state, const NodeSilent *silence)
{
    struct node *node = state_node(state, silence->node);

    if (!node)
        return refuse(STATUS__UNKNOWN_NODE, "the node has been deleted");
    if (!node->record->down)
        add_event(state, "node", "%s is down", node->name);
    if (silence->give_up)
        add_event(state, "node", "%s stays down, and its jobs are requeued or ended", node->name);
    node->record->down = true;
    state_save_node(state, node);
    if (silence->give_up)
        lose_jobs(state, node, "stayed silent");
    return done();
}

const char *node_state_name(const struct node *node)
{
    if (node->record->down)
        return node->record->offline ? "down,offline" : "down";
    if (!node_in_service(node))
        return "offline";
    return node_room(node).of[NCPUS] > 0 ? "free" : "job-busy";
}
