#include "model/resources/tasks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/list.h"
#include "model/resources/chunks.h"
#include "model/resources/constraint.h"
#include "wire/ability.h"
#include "wire/wire.h"

/* Stops growing once it is more than any node or cluster has. */
static int64_t product(int64_t count, int64_t each)
{
    return MIN(count, 1024 * MAX_SIZE_BYTES / MAX(each, 1)) * each;
}

static int64_t memory_for(const TaskRequest *tasks, struct task_share share, int64_t nodes)
{
    return product(nodes, tasks->mem_bytes_per_node) +
           product(share.ncpus, tasks->mem_bytes_per_cpu) +
           product(share.ngpus, tasks->mem_bytes_per_gpu);
}

int64_t tasks_memory(const TaskRequest *tasks, struct task_share share)
{
    return memory_for(tasks, share, 1);
}

/* For `count` tasks on so many nodes. */
static struct task_share size_of(const TaskRequest *tasks, int64_t count, int64_t ngpus,
                                 int64_t nodes)
{
    struct task_share share = {count, (tasks->overcommit ? nodes : count) * tasks->cpus_per_task};

    share.ngpus = tasks->gpus ? ngpus : count * tasks->gpus_per_task + nodes * tasks->gpus_per_node;
    share.ncpus = MAX(share.ncpus, product(share.ngpus, tasks->cpus_per_gpu));
    share.ncpus = MAX(share.ncpus, nodes * tasks->min_cpus);
    share.mem_bytes = memory_for(tasks, share, nodes);
    return share;
}

struct task_share tasks_share(const TaskRequest *tasks, int64_t count, int64_t ngpus)
{
    return size_of(tasks, count, ngpus, 1);
}

struct task_share tasks_least_share(const TaskRequest *tasks)
{
    if (tasks->max_nodes == 1)
        return tasks_least_total(tasks, 1);
    return tasks_share(tasks, MAX(tasks->per_node, 1), 1);
}

struct task_share tasks_least_total(const TaskRequest *tasks, int64_t nodes)
{
    return size_of(tasks, MAX(tasks->count, nodes * MAX(tasks->per_node, 1)), tasks->gpus, nodes);
}

static struct outcome check_request(const TaskRequest *tasks)
{
    struct error error;

    if (!!tasks->all_mem + !!tasks->mem_bytes_per_node + !!tasks->mem_bytes_per_cpu +
            !!tasks->mem_bytes_per_gpu >
        1)
        return refuse(STATUS__BAD_VALUE,
                      "the job says in two ways how much memory it needs; keep one");
    if (tasks->max_nodes && tasks->max_nodes < tasks->nodes)
        return refuse(STATUS__BAD_VALUE, "tasks.max_nodes is under tasks.nodes");
    if (!constraint_check(tasks->constraint, &error) || !constraint_check(tasks->preferred, &error))
        return refuse(STATUS__BAD_VALUE, "%s", error.text);
    return done();
}

/* Leaves one way of asking for GPUs, unless the job's total is to come in equal lots. */
static void settle_gpus(TaskRequest *tasks)
{
    if (tasks->gpus_per_task) {
        tasks->count = tasks->count ? tasks->count : tasks->gpus / tasks->gpus_per_task;
        tasks->gpus_per_node = tasks->gpus = 0;
    } else if (tasks->gpus_per_node && tasks->gpus) {
        tasks->nodes = tasks->nodes ? tasks->nodes : howmany(tasks->gpus, tasks->gpus_per_node);
        tasks->gpus = 0;
    }
}

static int64_t count_items(const char *list)
{
    int64_t count = 0;

    EACH_ITEM (item, list)
        count++;
    return count;
}

/* Each node has a task, and of a total of GPUs one. Returns how many nodes the job would like. */
static int64_t settle_nodes(TaskRequest *tasks, int64_t allowed)
{
    int64_t most = tasks->max_nodes ? tasks->max_nodes : tasks->nodes ? tasks->nodes : MAX_CPUS;
    int64_t required = count_items(tasks->required_nodes);
    bool grows = tasks->max_nodes && !tasks->fewest_nodes;

    if (tasks->count)
        tasks->nodes = MIN(tasks->nodes, tasks->count);
    tasks->nodes = MAX(MAX(tasks->nodes, required), 1);
    if (tasks->per_node)
        tasks->nodes = MAX(tasks->nodes, howmany(tasks->count, tasks->per_node));
    if (!grows && !tasks->gpus && (tasks->per_node || !tasks->count))
        most = MIN(most, tasks->nodes);
    most = MIN(most, tasks->count ? tasks->count : MAX_CPUS);
    most = MIN(most, tasks->gpus ? tasks->gpus : MAX_CPUS);
    tasks->max_nodes = MIN(most, allowed ? MAX(allowed, tasks->nodes) : MAX_CPUS);
    return grows ? tasks->max_nodes : tasks->nodes;
}

static bool has_choices(const TaskRequest *tasks)
{
    return *tasks->preferred || strchr(tasks->constraint, '[');
}

/* Whether it matters to the job which of its tasks share a node. */
static bool counts_nodes(const TaskRequest *tasks)
{
    bool counts = tasks->nodes || tasks->max_nodes || *tasks->required_nodes || !tasks->count ||
                  tasks->per_node || tasks->per_socket || tasks->min_cpus || tasks->overcommit ||
                  tasks->mem_bytes_per_node || tasks->all_mem || tasks->gpus ||
                  tasks->gpus_per_node || tasks->exclusive || has_choices(tasks);

    for (size_t i = 0; i < tasks->n_node_resources; i++)
        counts |= tasks->node_resources[i]->consumable;
    return counts;
}

static bool has_equal_nodes(const TaskRequest *tasks)
{
    bool is_divided = tasks->per_node || tasks->count <= tasks->nodes;

    return tasks->nodes == tasks->max_nodes &&
           (tasks->nodes == 1 || (is_divided && !tasks->gpus && !*tasks->required_nodes)) &&
           !tasks->per_socket && !tasks->exclusive && !tasks->all_mem && !has_choices(tasks);
}

static bool has_gpus(const TaskRequest *tasks)
{
    return tasks->gpus || tasks->gpus_per_node || tasks->gpus_per_task;
}

static bool names_memory(const TaskRequest *tasks)
{
    return tasks->all_mem || tasks->mem_bytes_per_node || tasks->mem_bytes_per_cpu ||
           tasks->mem_bytes_per_gpu;
}

/* A job that asks for more memory than goes with its CPUs gets more CPUs. */
static void keep_to_memory_per_cpu(TaskRequest *tasks, int64_t most_bytes)
{
    int64_t times = howmany(tasks->mem_bytes_per_cpu, most_bytes);

    if (times > 1) {
        tasks->cpus_per_task = MIN(tasks->cpus_per_task * MIN(times, MAX_CPUS), 2 * MAX_CPUS);
        tasks->mem_bytes_per_cpu = howmany(tasks->mem_bytes_per_cpu, times * MIB) * MIB;
    }
    if (tasks->mem_bytes_per_node > most_bytes)
        tasks->min_cpus =
            MAX(tasks->min_cpus, MIN(howmany(tasks->mem_bytes_per_node, most_bytes), 2 * MAX_CPUS));
}

/* The part of the policy that can change which nodes suit the job. */
static struct outcome follow_policy(TaskRequest *tasks, struct task_policy policy)
{
    if (has_gpus(tasks) && !tasks->cpus_per_task && !tasks->cpus_per_gpu)
        tasks->cpus_per_gpu = policy.cpus_per_gpu;
    if (has_gpus(tasks) && !names_memory(tasks))
        tasks->mem_bytes_per_gpu = policy.mem_bytes_per_gpu;
    tasks->cpus_per_task = MAX(tasks->cpus_per_task, 1);
    if (policy.max_mem_bytes_per_cpu)
        keep_to_memory_per_cpu(tasks, policy.max_mem_bytes_per_cpu);
    if (policy.max_mem_bytes_per_node &&
        MAX(tasks->mem_bytes_per_node, product(tasks->cpus_per_task, tasks->mem_bytes_per_cpu)) >
            policy.max_mem_bytes_per_node)
        return refuse(STATUS__TOO_LARGE,
                      "a job may have at most %s of memory on a node; ask for less",
                      show_size(policy.max_mem_bytes_per_node).text);
    return done();
}

/* A component of a heterogeneous job has a fixed size, and so takes no whole nodes. */
static void take_whole_nodes(TaskRequest *tasks, struct task_policy policy)
{
    tasks->exclusive |= policy.is_exclusive;
    if (policy.gives_all_mem && !names_memory(tasks))
        tasks->all_mem = true;
}

/* A job that has its nodes to itself has no need to be kept to a chunk's default. */
static void settle_memory(TaskRequest *tasks, struct task_policy policy, bool is_by_task)
{
    if (names_memory(tasks))
        return;
    if (policy.mem_bytes_per_cpu)
        tasks->mem_bytes_per_cpu = policy.mem_bytes_per_cpu;
    else if (tasks->exclusive)
        tasks->all_mem = true;
    else if (is_by_task)
        tasks->mem_bytes_per_cpu = howmany(policy.mem_bytes_per_chunk, tasks->cpus_per_task);
    else
        tasks->mem_bytes_per_node = policy.mem_bytes_per_chunk;
}

static void set_text(const struct state *state, Chunk *chunk, const char *name, const char *text)
{
    struct resource resource;

    if (!*text)
        return;
    resource_find(state, name, &resource);

    Amount *amount = amount_new(&resource, 0);

    wire_set(&amount->text, text);
    chunk_set(chunk, amount);
}

static void fill_chunk(const struct state *state, const TaskRequest *tasks, Chunk *chunk,
                       struct task_share share)
{
    struct resource ngpus = resource_in(state, NGPUS);

    chunk->ncpus = share.ncpus;
    chunk->mem_bytes = share.mem_bytes;
    chunk->mpiprocs = share.tasks;
    chunk->min_sockets = tasks->min_sockets;
    chunk->min_cores_per_socket = tasks->min_cores_per_socket;
    if (*tasks->preferred && *tasks->constraint)
        wire_printf(&chunk->constraint, "%s|(%s)", tasks->preferred, tasks->constraint);
    else
        wire_set(&chunk->constraint, tasks->constraint);
    for (size_t i = 0; i < tasks->n_node_resources; i++)
        chunk_set(chunk, wire_copy(tasks->node_resources[i]));
    if (share.ngpus)
        chunk_set(chunk, amount_new(&ngpus, share.ngpus));
    set_text(state, chunk, "gpu_type", tasks->gpu_types);
    set_text(state, chunk, "not_hosts", tasks->excluded_nodes);
    set_text(state, chunk, "host", tasks->max_nodes == 1 ? tasks->required_nodes : "");
}

struct outcome tasks_compile(const struct state *state, const TaskRequest *asked,
                             struct task_policy policy, Needs *needs)
{
    struct outcome outcome = check_request(asked);
    TaskRequest *tasks = needs->tasks = wire_copy(asked);
    Chunk *chunk = add_chunk(needs);

    wire_adopt(&tasks->required_nodes, list_with("", asked->required_nodes));
    struct outcome allowed = follow_policy(tasks, policy);

    take_whole_nodes(tasks, policy);
    settle_gpus(tasks);

    bool is_by_task = !counts_nodes(tasks);
    int64_t wanted_nodes = settle_nodes(tasks, policy.max_nodes);

    settle_memory(tasks, policy, is_by_task);
    is_by_task &= !policy.max_nodes;

    struct task_share share = is_by_task ? tasks_share(tasks, 1, 0) : tasks_least_share(tasks);

    if (refused(&outcome) || refused(&allowed))
        return refused(&outcome) ? outcome : allowed;
    if (tasks->nodes > tasks->max_nodes)
        return refuse(STATUS__TOO_LARGE,
                      "the job needs %" PRId64
                      " nodes, and its counts of nodes, tasks and GPUs allow %" PRId64,
                      tasks->nodes, tasks->max_nodes);
    if (share.ncpus > MAX_CPUS || share.ngpus > MAX_CPUS || share.mem_bytes > MAX_SIZE_BYTES)
        return refuse(STATUS__TOO_LARGE, "the job asks more of one node than any node has");
    fill_chunk(state, tasks, chunk, share);
    chunk->count = is_by_task ? tasks->count : tasks->nodes;
    needs->exclusive = tasks->exclusive != 0;
    if (!is_by_task && !has_equal_nodes(tasks)) {
        needs->unit = UNIT__NODE_OF_TASKS;
        needs->max_units = wanted_nodes;
    }
    if (needs->unit || (!is_by_task && tasks->nodes > 1))
        needs->arrangement = ARRANGEMENT__SCATTER;

    /* The chunk has these, and they may be long. */
    wire_set(&tasks->excluded_nodes, "");
    amounts_clear(AMOUNTS_OF(tasks, node_resources));
    return done();
}

/* How many of its tasks the largest node could take. Before any node has joined, all. */
static int64_t most_tasks_on_a_node(const struct state *state, const TaskRequest *tasks)
{
    int64_t most = tree_count(&state->nodes) ? 1 : MAX_CPUS;

    TREE_EACH (const struct node, node, &state->nodes) {
        const int64_t *has = node->capacity.of;
        int64_t count = tasks->overcommit ? MAX_CPUS : has[NCPUS] / tasks->cpus_per_task;

        if (tasks->gpus_per_task)
            count = MIN(count, has[NGPUS] / tasks->gpus_per_task);
        if (tasks->mem_bytes_per_cpu)
            count = MIN(count, has[MEM] / tasks->mem_bytes_per_cpu / tasks->cpus_per_task);
        most = MAX(most, count);
    }
    return most;
}

static struct outcome add_dealt_chunks(const struct state *state, const TaskRequest *tasks,
                                       int64_t nodes, Needs *needs)
{
    int64_t component = needs->n_chunks ? needs->chunks[needs->n_chunks - 1]->component + 1 : 0;
    int64_t count = tasks_least_total(tasks, nodes).tasks;
    struct list_item required = {.rest = tasks->required_nodes};

    for (int64_t first = 0, end; first < nodes; first = end) {
        bool is_named = next_item(&required);
        bool has_more_tasks = first < count % nodes, has_more_gpus = first < tasks->gpus % nodes;
        struct task_share share =
            tasks_share(tasks, count / nodes + has_more_tasks, tasks->gpus / nodes + has_more_gpus);

        if (share.ncpus > MAX_CPUS || share.ngpus > MAX_CPUS || share.mem_bytes > MAX_SIZE_BYTES ||
            needs->n_chunks >= MAX_CHUNKS)
            return refuse(STATUS__TOO_LARGE,
                          "component %" PRId64
                          " asks more of one node than any node has, or names too many",
                          component);

        Chunk *chunk = add_chunk(needs);

        end = is_named ? first + 1
                       : MIN(has_more_tasks ? count % nodes : nodes,
                             has_more_gpus ? tasks->gpus % nodes : nodes);
        fill_chunk(state, tasks, chunk, share);
        set_text(state, chunk, "host", is_named ? required.text : "");
        chunk->count = end - first;
        chunk->component = component;
    }
    return done();
}

struct outcome tasks_add_component(const struct state *state, const TaskRequest *asked,
                                   struct task_policy policy, Needs *needs)
{
    struct outcome outcome = check_request(asked);

    if (refused(&outcome))
        return outcome;
    if (asked->all_mem || asked->exclusive || asked->per_socket || has_choices(asked))
        return refuse(STATUS__BAD_VALUE,
                      "a component of a heterogeneous job has a fixed size: ask for its CPUs and "
                      "memory by number, "
                      "and not for whole nodes, tasks to a socket, or a choice of features");

    TaskRequest *tasks = wire_copy(asked);

    wire_adopt(&tasks->required_nodes, list_with("", asked->required_nodes));
    outcome = follow_policy(tasks, policy);
    settle_gpus(tasks);
    settle_nodes(tasks, policy.max_nodes);
    settle_memory(tasks, policy, false);
    if (!refused(&outcome))
        outcome = add_dealt_chunks(
            state, tasks,
            MAX(tasks->nodes,
                MIN(tasks->max_nodes, howmany(tasks->count, most_tasks_on_a_node(state, tasks)))),
            needs);
    needs->arrangement = ARRANGEMENT__SCATTER;
    needs->abilities |= ABILITY_SLURM;
    wire_free(tasks);
    return outcome;
}
