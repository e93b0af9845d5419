/* node_score.h - which of two nodes a job should rather have, and why. This is the whole rule. */
#pragma once

#include "model/placement/node_match.h"

/* In the order in which they count. Nodes that tie in all of them go by natural name order. */
enum criterion {
    IS_UNFAMILIAR, /* these two only to keep within a limit on nodes */
    LACK_OF_PARTS,
    LOW_PRIORITY,
    IDLE_GPUS,
    MEMORY_CLASS,
    BY_ORDER_CPUS,
    BY_ORDER_MEMORY,
    CRITERION_COUNT,
};

/* The lower, the better. */
struct node_score {
    const struct node *node;
    int64_t of[CRITERION_COUNT];
};

/* What is plain among a job's nodes: the least memory of any, and the least to a CPU. */
struct memory_baseline {
    int64_t mem_bytes, mem_bytes_per_cpu;
};

struct memory_baseline memory_baseline_for(const struct fit_request *request,
                                           const struct room *room);
struct node_score node_score_of(const struct fit_request *request, size_t chunk,
                                const struct node *node, const int64_t *slots,
                                struct memory_baseline plain);
tree_order by_node_score;
tree_order by_node_class; /* by the criteria that come before the node_order */

/* Adds "had 6 CPUs free, against 2 on n1". */
void tell_why_it_lost(struct text *to, const struct fit_request *request,
                      const struct node_score *loser, const struct node_score *winner);
