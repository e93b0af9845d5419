/* node_match.h - what one node can do for one job. */
#pragma once

#include "model/placement/partition.h"
#include "model/placement/room.h"
#include "model/policy/queue.h"

/* A job as it is to be placed. */
struct fit_request {
    const struct state *state;
    const Needs *needs;
    const char *owner; /* who matters only to a node that serves one user */
    const struct queue *partition;
    enum node_order order;
    int64_t units;     /* of a job that takes a range, how many; 0 is the least */
    bool in_principle; /* nodes count too that are out of service, or whose agents are unable */

    bool in_forecast; /* the room is not of now, so nobody knows at which sockets its jobs lie */

    /* If set, keep the job to few nodes, and above all to those whose count here is not 0. */
    const int32_t *familiar;
    const bool *leaves; /* if set, those that it may have nodes under; see topology.h */
};

struct fit_request fit_request_of(const struct state *state, const JobRecord *job,
                                  const struct queue *queue);
int64_t parts_requested(const struct fit_request *request, size_t chunk);

enum hindrance {
    UNHINDERED,
    OTHER_PARTITION,
    OUT_OF_SERVICE,
    OTHER_USER,
    UNABLE,    /* its agent lacks one of the job's abilities */
    MISMATCH,  /* in a resource that is not consumable */
    TOO_SMALL, /* even when it is empty */
    TOO_FULL,
    NOT_EMPTY, /* for an exclusive job */
};

struct obstacle {
    enum hindrance hindrance;
    const char *resource; /* for MISMATCH, TOO_SMALL and TOO_FULL */
    Type type;
    int64_t has, needs; /* for the last two */
};

/* What keeps the chunk off the node however empty that is, but for its size. */
struct obstacle node_mismatch(const struct fit_request *request, size_t chunk,
                              const struct node *node);

/* What keeps one part of the chunk off a node that has `slots` free. */
struct obstacle node_obstacle(const struct fit_request *request, size_t chunk,
                              const struct node *node, const int64_t *slots);

/* One part of the chunk as it would lie on that node. */
struct piece part_on(const Needs *needs, size_t chunk, const struct node *node);

/* For the unit NODE_OF_TASKS, a part with so many tasks and of the job's total so many GPUs. */
struct piece tasks_on(const Needs *needs, const struct node *node, int64_t count, int64_t ngpus);

/* How many parts of the chunk may go there. `is_ours` says that the job has others there. */
int64_t parts_on(const struct fit_request *request, size_t chunk, const struct node *node,
                 const int64_t *slots, bool is_ours);

/* Whether nodes that are alike may yet differ for the chunk. */
bool tells_nodes_apart(const struct fit_request *request, size_t chunk);

/* Nodes side by side that are all the same to one chunk, and have the CPUs for a part of it. */
struct stretch {
    size_t first, count;
    size_t most; /* that are of interest */
};

#define EACH_STRETCH(it, request, chunk, room)                                                     \
    for (struct stretch it = {.most = SIZE_MAX}; next_stretch(&it, request, chunk, room);)

bool next_stretch(struct stretch *stretch, const struct fit_request *request, size_t chunk,
                  const struct room *room);

/* How many parts of the chunk the nodes could take, if it had no others. Stops at `enough`. */
int64_t parts_in(const struct fit_request *request, size_t chunk, const struct room *room,
                 int64_t enough);

/* The first of the job's requests of the cluster itself that cannot be met, or NULL. */
const Amount *cluster_obstacle(const struct fit_request *request, const struct resources *room);
