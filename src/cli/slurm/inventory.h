/* inventory.h - the cluster's queues and nodes, as Slurm's partitions and nodes. */
#pragma once

#include "muster.h"

struct slurm_node {
    char *name, *queue, *comment, *features;
    const char *state, *short_state; /* "allocated" and "alloc" */
    int64_t cpus, used_cpus, mem_bytes, used_mem_bytes, gpus;
    bool is_usable;
};

struct partition {
    char *name;
    const char *availability;
    int64_t time_limit_s, default_time_s; /* 0 for none */
    bool is_default, has_own_nodes;
};

struct inventory {
    struct slurm_node *nodes;
    size_t node_count;
    struct partition *partitions;
    size_t partition_count;
    char *default_queue;
};

struct inventory take_inventory(struct muster *muster); /* or exits */
void inventory_free(struct inventory *inventory);

bool partition_has(const struct partition *partition, const struct slurm_node *node);
