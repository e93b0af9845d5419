/* state.h - everything that the heads agree on.
 *
 * Each object is its stored record, plus indexes and counters that follow from the records. Anyone
 * may read the state; only apply.h changes it. Finished jobs, scripts and receipts are not held in
 * memory, and are reached through `records`. */
#pragma once

#include "base/tree.h"
#include "model/records.h"
#include "model/resources.h"

#define NEVER INT64_MAX

enum {
    LIVE_STATES = JOB_STATE__FINISHED
};

struct queue {
    const char *name;
    QueueRecord *record;
    int64_t jobs[LIVE_STATES];
    struct tree_link link;
};

struct node {
    const char *name;
    NodeRecord *record;
    struct resources used;
    struct tree allocations; /* by job id */
    struct tree_link link;
};

/* All that one running job holds on one node. */
struct allocation {
    uint64_t job_id;
    struct job *job;
    struct node *node;
    struct resources held;
    struct tree_link link;
};

struct job {
    uint64_t id;
    JobRecord *record;
    struct queue *queue;
    struct allocation *allocations; /* while it runs; the script runs on the first */
    size_t allocation_count;
    struct tree_link link;
    struct tree_link in_order; /* in its shape while queued, in state.running while it runs */
};

/* A queued job's place in line. */
struct rank {
    int64_t queue_priority;
    int64_t priority;
    uint64_t id;
};

/* The queued jobs that differ in nothing but rank. What holds for one holds for all, so the
 * scheduler's work grows with the number of shapes, and not with the number of jobs. */
struct shape {
    struct rank rank; /* of `first` */
    struct job *first;
    struct tree jobs; /* by rank */
    struct tree_link by_kind;
    struct tree_link in_line;
};

struct state {
    struct records *records;
    ServerRecord *server;
    struct tree queues; /* by name */
    struct tree nodes;  /* by name */
    struct tree jobs;   /* by id; unfinished ones only */

    struct tree shapes;  /* by what their jobs ask for */
    struct tree line;    /* the same shapes, by rank */
    struct tree running; /* jobs that hold resources, by deadline */
    int64_t job_counts[LIVE_STATES];

    /* If set, hears when the jobs that a node should run have changed. It must change nothing. */
    void (*on_node_work)(void *observer, const struct node *node);
    void *observer;
};

/* Reads the state from `records`, which must outlive it. */
struct state *state_load(struct records *records);
void state_free(struct state *state);

/* Each returns NULL if there is none. */
struct job *state_job(const struct state *state, uint64_t id);
struct queue *state_queue(const struct state *state, const char *name);
struct node *state_node(const struct state *state, const char *name);

/* These take over the record. Neither saves it. */
struct queue *state_add_queue(struct state *state, QueueRecord *record);
struct node *state_add_node(struct state *state, NodeRecord *record);

void state_save_queue(struct state *state, const struct queue *queue);
void state_save_node(struct state *state, const struct node *node);
void state_delete_queue(struct state *state, struct queue *queue);
void state_delete_node(struct state *state, struct node *node);
