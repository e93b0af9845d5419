/* node_fields.h - the fields that sinfo and scontrol show of nodes and partitions. */
#pragma once

#include "cli/slurm/inventory.h"
#include "dialect/slurm/field.h"

/* Nodes that are shown together. Starts out zeroed but for its first three, and the caller frees
 * its `names`. */
struct node_group {
    const struct inventory *inventory;
    const struct partition *partition; /* the first's; NULL in a node's record */
    const struct slurm_node *node;     /* the first; NULL for a partition that has none */
    char **names;                      /* borrowed from the nodes */
    size_t count;
    int64_t least[NODE_SIZES], most[NODE_SIZES], total[NODE_SIZES];
    int64_t nodes[3], cpus[3]; /* allocated, idle and other */
};

void node_group_add(struct node_group *group, const struct slurm_node *node);

/* Their row is a struct node_group. The records are for add_record(), and the last for JSON. */
extern const struct field sinfo_fields[], node_record[], partition_record[], node_members[];

/* The names that --states may know the node by, joined by commas. The caller frees it. */
char *state_names_of(const struct slurm_node *node);
