#include "model/cluster/node.h"

#include <string.h>

#include "model/cluster/catalog.h"
#include "model/cluster/lease.h"
#include "model/jobs/attempt.h"
#include "model/resources/amount.h"
#include "model/state/event.h"
#include "model/state/format.h"

void node_lose_jobs(struct state *state, struct node *node, Phrase__Code what_happened)
{
    uint64_t id = 0;

    for (const struct node_job *allocation; (allocation = tree_after(&node->allocations, &id));) {
        Phrase *reason = PHRASE(NODE_LOST, WORD(node->name), CAUSE(PHRASE_OF(what_happened)));
        struct job *job = allocation->job;

        id = job->id;
        if (job->allocations[0].node == node)
            attempt_lose(state, job, reason);
        else
            attempt_interrupt(state, job, reason);
    }
}

void node_follow_settings(struct state *state, struct node *node, const Caller *caller)
{
    NodeRecord *record = node->record;
    uint64_t id = 0;

    if (!format_has(state, 2))
        return;
    if (record->offline != (record->taken_out_ms != 0)) {
        record->taken_out_ms = record->offline ? state->server->now_ms : 0;
        wire_set(&record->taken_out_by, record->offline ? caller->user : "");
    }
    for (const struct node_job *allocation;
         record->set_down && (allocation = tree_after(&node->allocations, &id));) {
        Phrase *reason = PHRASE(NODE_LOST, WORD(node->name), CAUSE(PHRASE(WAS_SET_DOWN)));
        struct job *job = allocation->job;

        id = job->id;
        if (job->allocations[0].node->record->down)
            attempt_lose(state, job, reason);
        else
            attempt_interrupt(state, job, reason);
    }
}

static bool is_short_text(const char *text)
{
    return is_printable(text) && strlen(text) <= MAX_USER_LENGTH;
}

bool machine_is_plausible(const Machine *machine)
{
    return machine && *machine->boot && is_short_text(machine->boot) &&
           is_short_text(machine->sole_user) && is_short_text(machine->confinement) &&
           is_short_text(machine->sickness) && machine->ncpus > 0 && machine->ncpus <= MAX_CPUS &&
           machine->mem_bytes > 0 && machine->mem_bytes <= MAX_SIZE_BYTES && machine->ngpus >= 0 &&
           machine->ngpus <= MAX_CPUS;
}

bool agent_is_plausible(const AgentRecord *agent)
{
    return !agent || (is_short_text(agent->release) && is_short_text(agent->fault) &&
                      is_short_text(agent->address) && is_short_text(agent->gpu_types) &&
                      is_short_text(agent->order_failure));
}

/* Unless a manager has set others. */
static void follow_gpu_types(const struct state *state, NodeRecord *record, const char *found)
{
    const Amount *set = amounts_find(AMOUNTS(record, available), "gpu_type");
    struct resource resource;
    Amount *types;

    if (set && !(record->agent && same(set->text, record->agent->gpu_types)))
        return;
    amounts_remove(AMOUNTS_OF(record, available), "gpu_type");

    struct outcome outcome = *found ? resource_find(state, "gpu_type", &resource) : done();

    if (*found && !refused(&outcome) &&
        (outcome = amount_parse(&resource, found, &types), !refused(&outcome)))
        amounts_put(AMOUNTS_OF(record, available), types);
}

static void take_agent(struct state *state, struct node *node, const AgentRecord *agent)
{
    bool was_faulty = *node_fault(node->record);

    if (agent)
        follow_gpu_types(state, node->record, agent->gpu_types);
    wire_free(node->record->agent);
    node->record->agent = agent ? wire_copy(agent) : NULL;

    const char *fault = node_fault(node->record);

    if (*fault && !was_faulty)
        add_event(state, "node", PHRASE(NODE_FAULTY, WORD(node->name), WORD(fault)));
    else if (was_faulty && !*fault)
        add_event(state, "node", PHRASE(NODE_MENDED, WORD(node->name)));
}

static void tell_of_changes(struct state *state, const struct node *node, const Machine *now)
{
    const Machine *before = node->record->machine;

    if (!*before->boot)
        add_event(state, "node", PHRASE(NODE_JOINED, WORD(node->name)));
    else if (!same(before->boot, now->boot))
        add_event(state, "node", PHRASE(NODE_REBOOTED, WORD(node->name)));
    else if (node->record->down)
        add_event(state, "node", PHRASE(NODE_UP, WORD(node->name)));

    if (*now->sickness && !*before->sickness)
        add_event(state, "node", PHRASE(NODE_SICK, WORD(node->name), WORD(now->sickness)));
    else if (*before->sickness && !*now->sickness)
        add_event(state, "node", PHRASE(NODE_HEALTHY, WORD(node->name)));
}

struct outcome node_register(struct state *state, const RegisterNode *request)
{
    struct outcome outcome = done();
    const struct catalog *catalog = catalog_of(KIND__NODE);
    struct node *node = state_node(state, request->node);

    if (!check_name(request->node, &outcome.reason) || !machine_is_plausible(request->machine) ||
        !agent_is_plausible(request->agent))
        return refuse(STATUS__BAD_REQUEST, "its name or its description of itself is malformed");

    if (lease_was_returned(state, request->node))
        return refuse(STATUS__UNKNOWN_NODE, "its lease is over");
    if (!node)
        node = catalog_add(state, catalog, catalog_new_record(state, catalog, request->node));
    tell_of_changes(state, node, request->machine);
    take_agent(state, node, request->agent);
    if (!same(node->record->machine->boot, request->machine->boot))
        node_lose_jobs(state, node, PHRASE__CODE__HAS_RESTARTED);
    wire_free(node->record->machine);
    node->record->machine = wire_copy(request->machine);
    node->record->down = false;
    lease_note_arrival(state, node);
    catalog_save(state, KIND__NODE, node);
    return outcome;
}

struct outcome node_silent(struct state *state, const NodeSilent *silence)
{
    struct node *node = state_node(state, silence->node);

    if (!node)
        return refuse(STATUS__UNKNOWN_NODE, "the node has been deleted");
    if (!node->record->down)
        add_event(state, "node", PHRASE(NODE_DOWN, WORD(node->name)));
    if (silence->give_up)
        add_event(state, "node", PHRASE(NODE_GIVEN_UP, WORD(node->name)));
    node->record->down = true;
    catalog_save(state, KIND__NODE, node);
    if (lease_is_reclaimable(node) && node->record->lease->phase == LEASE__PHASE__IN_USE)
        lease_end(state, node, PHRASE__CODE__WAS_RECLAIMED);
    else if (silence->give_up)
        node_lose_jobs(state, node, PHRASE__CODE__STAYED_SILENT);
    return done();
}
