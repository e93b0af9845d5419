/* inventory.h - the cluster's queues and nodes, as Slurm's partitions and nodes. */
#pragma once

#include "base/words.h"
#include "muster.h"

/* With Slurm's own numbers, by which sinfo sorts. */
enum node_state {
    NODE_DOWN = 1,
    NODE_IDLE = 2,
    NODE_ALLOCATED = 3,
    NODE_MIXED = 5,
};

enum node_size {
    CPUS,
    MEMORY_MB,
    DISK_MB,
    SOCKETS,
    CORES, /* of a socket */
    GPUS,
    NODE_SIZES
};

/* No string of it is NULL. */
struct slurm_node {
    const char *name, *queue, *listed_by, *features, *version, *gres, *used_gres;
    const char *reason, *reason_by;
    int64_t reason_ms;
    enum node_state state;
    bool is_drained, is_silent, is_powering_up, is_reserved, is_in_maintenance;
    int64_t size[NODE_SIZES], used[NODE_SIZES];
};

/* A limit is 0 if there is none. */
struct partition {
    const char *name, *availability, *groups, *preemption, *accounts, *allowed_qos, *qos;
    int64_t time_limit_s, default_time_s, min_nodes, max_nodes, priority, priority_factor,
        default_mb_per_cpu;
    bool is_default, has_own_nodes;
};

struct inventory {
    struct slurm_node *nodes;
    size_t node_count;
    struct partition *partitions;
    size_t partition_count;
    struct partition server; /* the limits of one that has none, and the default one's name */
    struct words strings;    /* that the others point at */
};

struct inventory take_inventory(struct muster *muster); /* or exits */
void inventory_free(struct inventory *inventory);

bool partition_has(const struct partition *partition, const struct slurm_node *node);
bool takes_jobs(const struct slurm_node *node);
