#include "model/resources/tasks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "model/resources/chunks.h"

struct division {
    int64_t tasks;
    int64_t nodes; /* 0 if the tasks may lie anywhere */
    int64_t parts;
};

/* What is asked for each node cannot be shared out among tasks that may lie anywhere. */
static bool asks_per_node(const TaskRequest *tasks)
{
    bool asks = tasks->mem_bytes_per_node || tasks->all_mem || tasks->gpus ||
                tasks->gpus_per_node || tasks->exclusive;

    for (size_t i = 0; i < tasks->n_node_resources; i++)
        asks |= tasks->node_resources[i]->consumable;
    return asks;
}

static struct division divide(const TaskRequest *tasks)
{
    int64_t nodes = 0;
    int64_t count = tasks->count;

    EACH_ITEM (node, tasks->required_nodes)
        nodes++;
    nodes = MAX(nodes, tasks->nodes);
    if (tasks->per_node && count)
        nodes = MAX(nodes, (count + tasks->per_node - 1) / tasks->per_node);
    if (!nodes && (!count || asks_per_node(tasks)))
        nodes = 1;
    if (!count)
        count = MIN(nodes * MAX(tasks->per_node, 1), MAX_CPUS);
    return (struct division){count, nodes, nodes ? MIN(nodes, count) : count};
}

/* What does not divide evenly goes to the first parts. */
static int64_t share_of(int64_t total, int64_t parts, int64_t part)
{
    return total / parts + (part < total % parts);
}

/* The first part after `part` whose share is smaller, or else `parts`. */
static int64_t end_of_equal_shares(int64_t total, int64_t parts, int64_t part)
{
    return part < total % parts ? total % parts : parts;
}

static void set_text(const struct state *state, Chunk *chunk, const char *name, const char *text)
{
    struct resource resource;

    resource_find(state, name, &resource);

    Amount *amount = amount_new(&resource, 0);

    wire_set(&amount->text, text);
    chunk_set(chunk, amount);
}

/* For a chunk whose mpiprocs is its number of tasks. `gpus` is its share of the whole job's. */
static struct outcome fill_chunk(const struct state *state, const TaskRequest *tasks, Chunk *chunk,
                                 int64_t gpus)
{
    struct resource ngpus = resource_in(state, NGPUS);

    chunk->ncpus = chunk->mpiprocs * MAX(tasks->cpus_per_task, 1);
    if (tasks->gpus_per_task || tasks->gpus_per_node)
        gpus = tasks->gpus_per_task ? chunk->mpiprocs * tasks->gpus_per_task : tasks->gpus_per_node;
    if (chunk->ncpus > MAX_CPUS || gpus > MAX_CPUS ||
        tasks->mem_bytes_per_cpu > MAX_SIZE_BYTES / chunk->ncpus)
        return refuse(STATUS__TOO_LARGE, "the job asks more of one node than any node has");
    if (tasks->all_mem)
        chunk->mem_bytes = 0;
    else if (tasks->mem_bytes_per_node)
        chunk->mem_bytes = tasks->mem_bytes_per_node;
    else if (tasks->mem_bytes_per_cpu)
        chunk->mem_bytes = tasks->mem_bytes_per_cpu * chunk->ncpus;
    for (size_t i = 0; i < tasks->n_node_resources; i++)
        chunk_set(chunk, wire_copy(tasks->node_resources[i]));
    if (gpus)
        chunk_set(chunk, amount_new(&ngpus, gpus));
    if (*tasks->excluded_nodes)
        set_text(state, chunk, "not_hosts", tasks->excluded_nodes);
    return done();
}

struct outcome tasks_compile(const struct state *state, const TaskRequest *tasks, Needs *needs)
{
    struct division division = divide(tasks);
    struct list_item required = {.rest = tasks->required_nodes};
    struct outcome outcome = done();

    if (!!tasks->all_mem + !!tasks->mem_bytes_per_node + !!tasks->mem_bytes_per_cpu > 1)
        return refuse(STATUS__BAD_VALUE, "tasks.mem_per_node, tasks.mem_per_cpu and tasks.all_mem "
                                         "each say how much memory; keep one");
    needs->exclusive = tasks->exclusive != 0;
    needs->arrangement =
        division.nodes > 1 || tasks->exclusive ? ARRANGEMENT__SCATTER : ARRANGEMENT__FREE;
    for (int64_t part = 0; part < division.parts && !refused(&outcome);) {
        if (needs->n_chunks == MAX_CHUNKS)
            return refuse(STATUS__BAD_VALUE,
                          "a job may require at most %d nodes by name; give those nodes a feature",
                          MAX_CHUNKS - 3);

        Chunk *chunk = add_chunk(needs);
        bool is_named = next_item(&required);

        if (!is_named)
            chunk->count = MIN(end_of_equal_shares(division.tasks, division.parts, part),
                               end_of_equal_shares(tasks->gpus, division.parts, part)) -
                           part;
        chunk->mpiprocs = share_of(division.tasks, division.parts, part);
        outcome = fill_chunk(state, tasks, chunk, share_of(tasks->gpus, division.parts, part));
        if (is_named)
            set_text(state, chunk, "host", required.text);
        part += chunk->count;
    }
    return outcome;
}
