/* create.h - lay out a local cluster. These start nothing, and end the program if they fail. */
#pragma once

#include "base/words.h"
#include "net/config.h"

/* A size of 0 is left for the node to detect. */
struct cluster_shape {
    int64_t heads;
    bool witness;
    int64_t nodes;
    int64_t ncpus, mem_bytes, ngpus, sockets;
    struct words names; /* of the nodes, in place of their count */
};

void create_local_cluster(const char *directory, const struct cluster_shape *shape);

/* Enrolls one more node, with the sizes of `shape`. */
void add_local_node(const char *directory, const char *name, const struct cluster_shape *shape);

/* Whether the cluster in `directory` was made with that shape. */
bool local_cluster_has_shape(const char *directory, const struct cluster_shape *shape);

/* An owned record of a head, on a loopback port that is free and that none of `others` has. */
HeadRecord *new_local_head(const char *name, bool witness, HeadRecord *const *others, size_t count);
