/* fit.h - fitting a job's chunks into the room that nodes have. Admission asks this of empty nodes
 * and the scheduler of busy ones, so a job that is admitted can also be placed. */
#pragma once

#include "model/state.h"

enum {
    SEARCH_STEPS = 4000
}; /* the most that fit_job() adds for a job whose chunks differ */

/* The nodes under consideration, in natural name order. Rooms are arrays in the same order. */
struct node_list {
    const struct node **nodes;
    size_t count;
};

/* `count` parts of chunk number `chunk` on node number `node` of the list. */
struct piece {
    size_t node;
    size_t chunk;
    int64_t count;
};

/* Starts out zeroed, and may be used again. Its pieces are in the order of the job's chunks. */
struct fit {
    struct piece *pieces;
    size_t count;
};

struct resources node_room(const struct node *node); /* negative if a manager has shrunk it */
bool node_in_service(const struct node *node);
bool node_serves(const struct node *node, const char *owner);

/* The caller frees `nodes`. */
struct node_list list_nodes(const struct state *state, bool in_service_only);

/* Each node's capacity. The caller frees it. */
struct resources *empty_room(struct node_list list);

/* Best fit: the largest chunks first, each on the node with the least room that will do, so that
 * large rooms stay whole. Ties go by name. Leaves `room` as it was. */
bool fit_job(struct fit *fit, const JobRecord *job, struct node_list list, struct resources *room);

/* Adds what the fit uses to `room`, `times` times: -1 takes it, and 1 gives it back. */
void fit_adjust(const struct fit *fit, const JobRecord *job, struct resources *room, int64_t times);
void fit_free(struct fit *fit);

/* Adds to `why` what `room` lacks for a job that does not fit into it. */
void explain_misfit(struct text *why, const JobRecord *job, struct node_list list,
                    const struct resources *room);
