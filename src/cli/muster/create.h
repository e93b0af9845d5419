/* create.h - lay out a new local cluster. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A size of 0 is left for the node to detect. */
struct cluster_shape {
    int64_t heads;
    bool witness;
    int64_t nodes;
    int64_t ncpus, mem_bytes, ngpus, sockets;
};

/* Starts nothing. Ends the program if it fails. */
void create_local_cluster(const char *directory, const struct cluster_shape *shape);

/* Whether the cluster in `directory` was made with that shape. */
bool local_cluster_has_shape(const char *directory, const struct cluster_shape *shape);
