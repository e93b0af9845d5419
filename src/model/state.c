#include "model/state.h"

#include <assert.h>

#include "base/alloc.h"
#include "model/job.h"
#include "model/line.h"

static void *next_record(struct state *state, struct key *cursor,
                         const ProtobufCMessageDescriptor *type)
{
    struct bytes packed;

    return records_next(state->records, cursor, &packed) ? must(wire_unpack(type, packed)) : NULL;
}

struct state *state_load(struct records *records)
{
    struct state *state = NEW(struct state);
    struct key queues = key_on(SHELF_QUEUES);
    struct key nodes = key_on(SHELF_NODES);
    struct key jobs = key_on(SHELF_JOBS);
    void *record;

    *state = (struct state){
        .records = records,
        .server = records_load(records, key_on(SHELF_SERVER), &server_record__descriptor),
        .queues = TREE(struct queue, link, by_name),
        .nodes = TREE(struct node, link, by_name),
        .jobs = TREE(struct job, link, by_number),
        .shapes = TREE(struct shape, by_kind, shapes_by_kind),
        .line = TREE(struct shape, in_line, by_rank),
        .running = TREE(struct job, in_order, jobs_by_deadline),
    };
    if (!state->server)
        state->server = WIRE_NEW(server_record);
    while ((record = next_record(state, &queues, &queue_record__descriptor)))
        state_add_queue(state, record);
    while ((record = next_record(state, &nodes, &node_record__descriptor)))
        state_add_node(state, record);
    while ((record = next_record(state, &jobs, &job_record__descriptor)))
        job_add(state, record);
    return state;
}

void state_free(struct state *state)
{
    if (!state)
        return;
    for (struct shape *shape; (shape = tree_pop(&state->line));)
        free(shape);
    for (struct node *node; (node = tree_pop(&state->nodes)); free(node))
        wire_free(node->record);
    for (struct queue *queue; (queue = tree_pop(&state->queues)); free(queue))
        wire_free(queue->record);
    for (struct job *job; (job = tree_pop(&state->jobs));)
        job_free(job);
    wire_free(state->server);
    free(state);
}

struct job *state_job(const struct state *state, uint64_t id)
{
    return tree_find(&state->jobs, &id);
}

struct queue *state_queue(const struct state *state, const char *name)
{
    return tree_find(&state->queues, &name);
}

struct node *state_node(const struct state *state, const char *name)
{
    return tree_find(&state->nodes, &name);
}

struct queue *state_add_queue(struct state *state, QueueRecord *record)
{
    struct queue *queue = NEW(struct queue);

    *queue = (struct queue){.name = record->name, .record = record};
    tree_insert(&state->queues, queue);
    return queue;
}

struct node *state_add_node(struct state *state, NodeRecord *record)
{
    struct node *node = NEW(struct node);

    *node = (struct node){
        .name = record->name,
        .record = record,
        .allocations = TREE(struct allocation, link, by_number),
    };
    tree_insert(&state->nodes, node);
    return node;
}

void state_save_queue(struct state *state, const struct queue *queue)
{
    records_save(state->records, key_by_name(SHELF_QUEUES, queue->name), queue->record);
}

void state_save_node(struct state *state, const struct node *node)
{
    records_save(state->records, key_by_name(SHELF_NODES, node->name), node->record);
}

void state_delete_queue(struct state *state, struct queue *queue)
{
    records_erase(state->records, key_by_name(SHELF_QUEUES, queue->name));
    tree_remove(&state->queues, queue);
    wire_free(queue->record);
    free(queue);
}

void state_delete_node(struct state *state, struct node *node)
{
    assert(tree_count(&node->allocations) == 0);
    records_erase(state->records, key_by_name(SHELF_NODES, node->name));
    tree_remove(&state->nodes, node);
    wire_free(node->record);
    free(node);
}
