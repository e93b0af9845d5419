/* tasks.h - a request for tasks, as needs.
 *
 * If every node gives the same, that is a chunk with a part to each node. If it asks nothing of
 * nodes as such, it is a chunk with a part to each task. Otherwise what a node gives is settled
 * when the job is placed, and the unit is NODE_OF_TASKS. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

/* What the job's queue and the server say. 0 is nothing. */
struct task_policy {
    int64_t mem_bytes_per_cpu, mem_bytes_per_chunk; /* defaults, of which one is set */
    bool gives_all_mem, is_exclusive;
    int64_t mem_bytes_per_gpu, cpus_per_gpu; /* defaults too */
    int64_t max_nodes, max_mem_bytes_per_cpu, max_mem_bytes_per_node;
};

/* Fills in needs that have no chunks yet. */
struct outcome tasks_compile(const struct state *state, const TaskRequest *asked,
                             struct task_policy policy, Needs *needs);

/* Adds the chunks of one component of a heterogeneous job. Its tasks are dealt evenly round the
 * fewest nodes that could take them, since all components are placed at once. */
struct outcome tasks_add_component(const struct state *state, const TaskRequest *asked,
                                   struct task_policy policy, Needs *needs);

/* What a node gives, short of all of it. */
struct task_share {
    int64_t tasks, ncpus, mem_bytes, ngpus;
};

/* The rest take the `tasks` of needs. `ngpus` counts only if the job asks for GPUs in all. */
struct task_share tasks_share(const TaskRequest *tasks, int64_t count, int64_t ngpus);
struct task_share tasks_least_share(const TaskRequest *tasks);

/* The memory that goes with the CPUs and GPUs of one node's share. */
int64_t tasks_memory(const TaskRequest *tasks, struct task_share share);

/* The least that the job takes on so many nodes together. */
struct task_share tasks_least_total(const TaskRequest *tasks, int64_t nodes);
