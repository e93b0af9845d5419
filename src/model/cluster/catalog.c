#include "model/cluster/catalog.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/accounts/qos.h"
#include "model/accounts/tally.h"
#include "model/cluster/maintenance.h"
#include "model/cluster/node_table.h"
#include "model/placement/exclusion.h"
#include "model/placement/node_state.h"
#include "model/placement/node_summary.h"
#include "model/placement/partition.h"
#include "model/placement/typed_gpus.h"
#include "model/policy/priority.h"
#include "model/policy/tables.h"
#include "model/reservations/reservation.h"
#include "model/state/format.h"

static char **name_in(const ProtobufCMessage *record)
{
    return (char **)((char *)record + record->descriptor->fields[0].offset);
}

static void count_node_slots(struct state *state, void *object)
{
    struct resource resource = resource_defined_by(((struct definition *)object)->record);

    state->node_summary->is_current = false;
    if (resource.consumable && resource.level == OF_NODE)
        state->node_slots = MAX(state->node_slots, resource.slot + 1);
}

static void queue_added(struct state *state, void *object)
{
    struct queue *queue = object;

    (void)state;
    queue->running = TREE(struct job, in_lane, by_number);
    queue->tallies = tallies_new();
}

static void refresh_queue(struct state *state, void *queue)
{
    node_list_refresh(state, queue, ((struct queue *)queue)->record->nodes);
    state->node_changes++;
}

static void queue_removing(struct state *state, void *queue)
{
    node_list_refresh(state, queue, "");
}

static void queue_free(struct state *state, void *object)
{
    struct queue *queue = object;

    (void)state;
    tallies_free(&queue->tallies);
    node_list_free(queue->list);
}

static void renumber(struct state *state, size_t from, size_t count)
{
    for (size_t i = from; i < count; i++)
        state->roster[i]->index = i;
    exclusions_forget(state->exclusions);
}

static void node_added(struct state *state, void *object)
{
    struct node *node = object;
    size_t count = tree_count(&state->nodes);
    size_t index = tree_count_before(&state->nodes, node);

    node->allocations = TREE(struct node_job, link, by_number);
    state->roster = make_room(state->roster, count - 1, sizeof node);
    memmove(state->roster + index + 1, state->roster + index, (count - 1 - index) * sizeof node);
    state->roster[index] = node;
    renumber(state, index, count);
}

static void count_node(struct state *state, struct node *node, int64_t times)
{
    *(node->queue ? &node->queue->node_cpus : &state->common_cpus) +=
        times * node->capacity.of[NCPUS];
    state->node_summary->is_current = false;
    state->private_nodes += times * node->is_private;
    state->capacity.ncpus += times * node->capacity.of[NCPUS];
    state->capacity.ngpus += times * node->capacity.of[NGPUS];
    state->capacity.mem_mb += times * (node->capacity.of[MEM] / MIB);
    state->capacity.ncpus_down += node->in_service ? 0 : times * node->capacity.of[NCPUS];
    state->has_new_capacity = true;
    state->node_changes++;
    state->draining_nodes += times * node->is_draining;
    node_lists_count(state, node, times);
    if (node->queue)
        node->queue->node_count += times;
}

static void refresh_node(struct state *state, void *object)
{
    struct node *node = object;

    count_node(state, node, -1);
    node->queue = state_queue(state, node->record->queue);
    node->capacity = node_capacity(node->record);
    node->is_private = *node->record->machine->sole_user;
    node->in_service = node_can_serve(node->record);
    node->is_draining =
        node->record->turn && node->record->turn->phase == NODE_TURN__PHASE__DRAINING;
    typed_gpus_recount(state, node);
    note_likeness(node);
    count_node(state, node, 1);
}

static void node_removing(struct state *state, void *object)
{
    struct node *node = object;
    size_t count = tree_count(&state->nodes);

    count_node(state, node, -1);
    REMOVE(state->roster, count, node->index);
    renumber(state, node->index, count);
}

/* clang-format off */
const struct catalog catalogs[] = {
    {&resource_table, &resource_record__descriptor, SHELF_RESOURCES, STATUS__UNKNOWN_RESOURCE,
     offsetof(struct state, definitions), sizeof(struct definition), 0, NULL, count_node_slots},
    {&qos_table, &qos_record__descriptor, SHELF_QOS, STATUS__UNKNOWN_QOS,
     offsetof(struct state, qos), sizeof(struct qos), offsetof(struct qos, limits),
     qos_added, qos_refresh, qos_removing, qos_free, NORMAL_QOS, .since = 2},
    {&account_table, &account_record__descriptor, SHELF_ACCOUNTS, STATUS__UNKNOWN_ACCOUNT,
     offsetof(struct state, accounts), sizeof(struct account), offsetof(struct account, settings.limits),
     account_added, account_refresh, account_removing, account_free, ROOT_ACCOUNT, .since = 2},
    {&association_table, &account_record__descriptor, SHELF_ASSOCIATIONS, STATUS__UNKNOWN_OBJECT,
     offsetof(struct state, association_settings), sizeof(struct association_settings), offsetof(struct association_settings, limits),
     association_settings_added, NULL, association_settings_removing, .since = 2},
    {&user_table, &user_record__descriptor, SHELF_USERS, STATUS__UNKNOWN_OBJECT,
     offsetof(struct state, users), sizeof(struct user_settings), .since = 2},
    {&filter_table, &filter_record__descriptor, SHELF_FILTERS, STATUS__UNKNOWN_OBJECT,
     offsetof(struct state, filters), sizeof(struct named), .since = 2},
    {&limitset_table, &limit_set_record__descriptor, SHELF_LIMITSETS, STATUS__UNKNOWN_LIMITSET,
     offsetof(struct state, limitsets), sizeof(struct limitset), offsetof(struct limitset, limits)},
    {&queue_table, &queue_record__descriptor, SHELF_QUEUES, STATUS__UNKNOWN_QUEUE,
     offsetof(struct state, queues), sizeof(struct queue), offsetof(struct queue, limits),
     queue_added, refresh_queue, queue_removing, queue_free},
    {&node_table, &node_record__descriptor, SHELF_NODES, STATUS__UNKNOWN_NODE,
     offsetof(struct state, nodes), sizeof(struct node), 0, node_added, refresh_node, node_removing},
    {&reservation_table, &reservation_record__descriptor, SHELF_RESERVATIONS, STATUS__UNKNOWN_RESERVATION,
     offsetof(struct state, reservations), sizeof(struct reservation), 0, NULL, reservation_refresh, NULL, reservation_free,
     .since = 2},
    {&maintenance_table, &maintenance_record__descriptor, SHELF_MAINTENANCES, STATUS__UNKNOWN_OBJECT,
     offsetof(struct state, maintenances), sizeof(struct named), .removing = maintenance_removing, .since = 2},
    {0},
};
/* clang-format on */

const struct catalog *catalog_of(Kind kind)
{
    for (const struct catalog *catalog = catalogs; catalog->table; catalog++)
        if (catalog->table->kind == kind)
            return catalog;
    return NULL;
}

struct tree *catalog_tree(const struct state *state, const struct catalog *catalog)
{
    return (struct tree *)((char *)state + catalog->tree_offset);
}

void *catalog_new_record(const struct state *state, const struct catalog *catalog, const char *name)
{
    void *record = wire_new(catalog->type);

    wire_set(name_in(record), name);
    attributes_initialize(state, catalog->table, record);
    if (catalog->table == &account_table && same(name, ROOT_ACCOUNT))
        wire_set(&((AccountRecord *)record)->parent, "");
    if (catalog->table == &node_table) {
        ((NodeRecord *)record)->machine = WIRE_NEW(machine);
        ((NodeRecord *)record)->down = true; /* until its agent registers */
    }
    return record;
}

struct limit_index *catalog_limits(const struct catalog *catalog, void *object)
{
    return catalog->limits_offset ? (struct limit_index *)((char *)object + catalog->limits_offset)
                                  : NULL;
}

void catalog_refresh(struct state *state, const struct catalog *catalog, void *object)
{
    struct named *named = object;

    named->name = *name_in(named->record);
    if (catalog->refresh)
        catalog->refresh(state, object);
}

void *catalog_add(struct state *state, const struct catalog *catalog, void *record)
{
    struct named *object = allocate(1, catalog->size);

    *object = (struct named){*name_in(record), record};
    tree_insert(catalog_tree(state, catalog), object);
    if (catalog->limits_offset)
        *catalog_limits(catalog, object) = limit_index_new(policy_of(catalog->table, record));
    if (catalog->added)
        catalog->added(state, object);
    catalog_refresh(state, catalog, object);
    return object;
}

void catalog_save(struct state *state, Kind kind, void *object)
{
    const struct catalog *catalog = catalog_of(kind);
    struct named *named = object;

    catalog_refresh(state, catalog, named);
    records_save(state->records, key_by_name(catalog->shelf, named->name), named->record);
}

static void free_object(struct state *state, const struct catalog *catalog, struct named *object)
{
    if (catalog->free)
        catalog->free(state, object);
    if (catalog->limits_offset)
        limit_index_free(catalog_limits(catalog, object));
    wire_free(object->record);
    free(object);
}

void catalog_delete(struct state *state, Kind kind, void *object)
{
    const struct catalog *catalog = catalog_of(kind);
    struct named *named = object;

    if (catalog->removing)
        catalog->removing(state, object);
    records_erase(state->records, key_by_name(catalog->shelf, named->name));
    tree_remove(catalog_tree(state, catalog), object);
    free_object(state, catalog, named);
}

void catalog_free_objects(struct state *state, const struct catalog *catalog)
{
    for (struct named *object; (object = tree_unravel(catalog_tree(state, catalog)));)
        free_object(state, catalog, object);
}
