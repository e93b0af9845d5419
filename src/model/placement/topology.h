/* topology.h - the tree of switches that the nodes' paths describe. A leaf is a whole path, and the
 * nodes that have none count as one leaf more. */
#pragma once

#include "model/state/state.h"

enum {
    MAX_SWITCH_LEVELS = 8
};

/* Its leaves are numbered side by side. */
struct network_switch {
    size_t first_leaf, leaf_count;
    int depth; /* 0 for the whole cluster, and greatest for any leaf */
};

struct topology {
    char **paths;                    /* of the leaves */
    size_t leaf_count;               /* 0 if no node has a switch */
    struct network_switch *switches; /* the lowest first */
    size_t switch_count;
};

/* For the node summary. It sets each node's leaf. */
struct topology topology_new(const struct state *state);
void topology_free(struct topology *topology);

size_t count_leaves(const struct topology *topology, const struct fit *fit);

/* The path of the lowest switch that is above all the fit's nodes, or "". The caller frees it. */
char *switch_above(const struct fit *fit);
