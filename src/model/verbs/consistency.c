#include "model/verbs/consistency.h"

#include <ctype.h>

#include "model/cluster/catalog.h"
#include "model/cluster/lease.h"
#include "model/cluster/maintenance.h"
#include "model/placement/partition.h"
#include "model/policy/queue.h"
#include "model/reservations/booking.h"
#include "model/resources/amount.h"
#include "model/resources/resource.h"
#include "model/verbs/account_consistency.h"

static bool policy_mentions(const Policy *policy, const char *resource)
{
    for (size_t i = 0; i < policy->n_limits; i++)
        if (same(policy->limits[i]->amount->name, resource))
            return true;
    return amounts_find(AMOUNTS(policy, minimum), resource) ||
           amounts_find(AMOUNTS(policy, maximum), resource) ||
           amounts_find(AMOUNTS(policy, defaults), resource) ||
           amounts_find(AMOUNTS(policy, default_chunk), resource) ||
           amounts_find(AMOUNTS(policy, charge_weights), resource) ||
           amounts_find(AMOUNTS(policy, provision_node), resource);
}

static struct outcome in_use_by(const char *resource, const char *noun, const char *name)
{
    return refuse(STATUS__BUSY, "resource %s is set on %s %s; unset it there first", resource, noun,
                  name);
}

static struct outcome check_unused(const struct state *state, const struct definition *definition)
{
    const char *name = definition->name;

    if (definition->uses > 0)
        return refuse(STATUS__BUSY, "unfinished jobs ask for resource %s; let them end first",
                      name);
    if (policy_mentions(state->server->policy, name) ||
        amounts_find(AMOUNTS(state->server, available), name))
        return in_use_by(name, "the", "server");
    for (const struct catalog *catalog = catalogs; catalog->table; catalog++) {
        TREE_EACH (const struct named, object, catalog_tree(state, catalog)) {
            const Policy *policy = policy_of(catalog->table, object->record);

            if (policy && policy_mentions(policy, name))
                return in_use_by(name, catalog->table->noun, object->name);
        }
    }
    TREE_EACH (const struct node, node, &state->nodes)
        if (amounts_find(AMOUNTS(node->record, available), name))
            return in_use_by(name, "node", node->name);
    TREE_EACH (const struct reservation, reservation, &state->reservations)
        if (amounts_find(AMOUNTS(reservation->record, licences), name))
            return in_use_by(name, "reservation", reservation->name);
    return done();
}

/* The lowest free slot for a resource of nodes, and the highest for one of the cluster. */
static struct outcome give_slot(const struct state *state, const struct definition *self,
                                ResourceRecord *draft, bool of_nodes)
{
    bool taken[SLOT_COUNT] = {false};

    TREE_EACH (const struct definition, other, &state->definitions)
        taken[other->record->slot] |= other != self;
    for (uint32_t i = FIRST_SITE_SLOT; i < SLOT_COUNT; i++) {
        draft->slot = of_nodes ? i : SLOT_COUNT - 1 + FIRST_SITE_SLOT - i;
        if (!taken[draft->slot])
            return done();
    }
    return refuse(STATUS__TOO_LARGE, "a site has at most %d consumable resources; delete one first",
                  SLOT_COUNT - FIRST_SITE_SLOT);
}

static struct outcome check_resource(const struct state *state, const struct definition *definition,
                                     ResourceRecord *draft)
{
    struct resource resource = resource_defined_by(draft);

    if (resource_is_built_in(draft->name))
        return refuse(STATUS__EXISTS,
                      "%s is one of muster's own resources, and needs no definition", draft->name);
    if (!isalpha((unsigned char)*draft->name) || strchr(draft->name, '.'))
        return refuse(STATUS__BAD_VALUE, "a resource's name begins with a letter, and has no '.'");
    if (resource.consumable && resource.type != TYPE__INTEGER && resource.type != TYPE__SIZE &&
        resource.type != TYPE__DECIMAL)
        return refuse(
            STATUS__BAD_VALUE,
            "the flags n and q are for the types long, float and size; set the type first");
    if (definition) {
        struct resource before = resource_defined_by(definition->record);

        if (before.type == resource.type && before.level == resource.level &&
            before.consumable == resource.consumable)
            return done();

        struct outcome outcome = check_unused(state, definition);

        if (refused(&outcome))
            return outcome;
    }
    draft->slot = 0;
    return resource.consumable ? give_slot(state, definition, draft, resource.level == OF_NODE)
                               : done();
}

static bool has_jobs(const struct queue *queue)
{
    for (int job_state = 0; job_state < LIVE_STATES; job_state++)
        if (queue->jobs[job_state])
            return true;
    return false;
}

/* The first of a queue's settings that only an execution queue has a use for, or NULL. */
static const char *execution_setting(const QueueRecord *queue)
{
    const Policy *policy = queue->policy;

    if (policy->n_limits || *queue->limitsets)
        return "limits";
    if (queue->priority || *policy->job_order || *policy->node_order)
        return "a priority or an order";
    if (*policy->charge_policy || *policy->charge_rate || policy->charge_min_walltime_s)
        return "charges";
    return *queue->preempt || *queue->provision ? "preempt or provision" : NULL;
}

static struct outcome check_queue(const struct state *state, const struct queue *queue,
                                  const QueueRecord *draft)
{
    bool routes = CHOSEN(queue_type, draft->type) == ROUTING_QUEUE;

    EACH_ITEM (name, draft->limitsets)
        if (!tree_find(&state->limitsets, &(const char *){name.text}))
            return refuse(STATUS__UNKNOWN_LIMITSET, "there is no limitset %.64s; create it first",
                          name.text);
    if (*draft->qos && !state_qos(state, draft->qos))
        return refuse(STATUS__UNKNOWN_QOS, "there is no QOS %.64s; create it first", draft->qos);
    if (*draft->nodes && (routes || *draft->provision))
        return refuse(STATUS__BAD_VALUE, "a routing or an elastic queue lists no nodes");
    if (*draft->nodes && !(queue && queue->list) && node_lists_left(state) == 0)
        return refuse(STATUS__TOO_LARGE, "at most %d queues list their nodes", MAX_LISTING_QUEUES);
    if (queue && routes && (has_jobs(queue) || queue->node_count > 0))
        return refuse(STATUS__BUSY, "queue %s has jobs or nodes, so it cannot be a routing queue",
                      queue->name);
    if (routes && execution_setting(draft))
        return done_but(
            "%s is a routing queue, where setting %s has no effect; set that on its destinations",
            draft->name, execution_setting(draft));
    if (!routes && *draft->destinations)
        return done_but("the route_destinations of %s have no effect until its queue_type is route",
                        draft->name);
    return check_qos_exist(state, draft->allowed_qos);
}

static struct outcome check_node(const struct state *state, const struct node *node,
                                 const NodeRecord *draft)
{
    const struct queue *queue = state_queue(state, draft->queue);

    if (draft->lease && queue != node->queue)
        return refuse(STATUS__BUSY, "node %s is leased for queue %s, and stays there", node->name,
                      node->queue->name);
    if (*draft->queue && !queue)
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", draft->queue);
    if (queue && queue_routes(queue))
        return refuse(STATUS__BAD_VALUE, "%s is a routing queue; name the queue that it routes to",
                      queue->name);
    return done();
}

static struct outcome check_server(const struct state *state, const ServerRecord *draft)
{
    if (*draft->default_queue && !state_queue(state, draft->default_queue))
        return refuse(STATUS__UNKNOWN_QUEUE, "there is no queue %.64s", draft->default_queue);
    return done();
}

struct outcome check_draft(const struct state *state, Kind kind, const void *object, void *draft)
{
    switch (kind) {
    case KIND__SERVER:
        return check_server(state, draft);
    case KIND__RESOURCE:
        return check_resource(state, object, draft);
    case KIND__QUEUE:
        return check_queue(state, object, draft);
    case KIND__NODE:
        return check_node(state, object, draft);
    case KIND__ACCOUNT:
        return check_account(state, object, draft);
    case KIND__ASSOCIATION:
        return check_association(state, draft);
    case KIND__USER:
        return check_user(state, draft);
    case KIND__QOS:
        return check_qos(state, draft);
    case KIND__RESERVATION:
        return book_reservation(state, object, draft);
    case KIND__MAINTENANCE:
        return check_maintenance(state, object, draft);
    default:
        return done();
    }
}

static struct outcome check_queue_deletion(const struct state *state, const struct queue *queue)
{
    if (has_jobs(queue))
        return refuse(STATUS__BUSY, "queue %s has jobs; disable it, and let them end", queue->name);
    if (queue->node_count > 0)
        return refuse(STATUS__BUSY, "queue %s has nodes; unset their queue, or delete them",
                      queue->name);
    if (same(state->server->default_queue, queue->name))
        return refuse(STATUS__BUSY, "%s is the server's default_queue; change that first",
                      queue->name);
    return done();
}

static struct outcome check_limitset_deletion(const struct state *state, const struct limitset *set)
{
    TREE_EACH (const struct queue, queue, &state->queues)
        if (list_has(queue->record->limitsets, set->name))
            return refuse(STATUS__BUSY, "queue %s is in limitset %s; take it out first",
                          queue->name, set->name);
    return done();
}

static struct outcome check_node_deletion(const struct node *node)
{
    if (node->jobs > 0 && !lease_is_reclaimable(node))
        return refuse(STATUS__BUSY, "node %s runs jobs; set it offline, and let them end",
                      node->name);
    if (!node->record->down && !node->record->lease)
        return done_but("stop the node's agent, or it joins again when it next connects");
    return done();
}

static struct outcome check_reservation_deletion(const struct reservation *reservation)
{
    if (reservation->record->busy_cpus > 0)
        return refuse(STATUS__BUSY, "jobs run in reservation %s; end them first",
                      reservation->name);
    return done();
}

struct outcome check_deletion(const struct state *state, Kind kind, const void *object)
{
    switch (kind) {
    case KIND__RESOURCE:
        return check_unused(state, object);
    case KIND__LIMITSET:
        return check_limitset_deletion(state, object);
    case KIND__QUEUE:
        return check_queue_deletion(state, object);
    case KIND__NODE:
        return check_node_deletion(object);
    case KIND__ACCOUNT:
        return check_account_deletion(state, object);
    case KIND__QOS:
        return check_qos_deletion(state, object);
    case KIND__RESERVATION:
        return check_reservation_deletion(object);
    default:
        return done();
    }
}
