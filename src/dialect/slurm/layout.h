/* layout.h - so many of something on each of some nodes. */
#pragma once

#include "base/tree.h"
#include "base/words.h"
#include "muster_jobs.h"
#include "wire/wire.h"

/* Starts out zeroed. */
struct layout {
    struct words nodes;
    int64_t *counts;
    struct tree added; /* an index for layout_add(), which is only for a layout that it has begun */
};

/* The CPUs that the job has on each of its nodes. */
struct layout layout_of_job(const struct muster_job *job);

/* The same for one component, of which only a heterogeneous job has more than number 0. */
struct layout layout_of_component(const struct muster_job *job, int64_t component);
struct layout layout_of_launch(const LaunchedJob *job, int64_t component);

void layout_add(struct layout *layout, const char *node, int64_t count);
void layout_free(struct layout *layout);

int64_t layout_total(const struct layout *layout);

/* What a job has said of its tasks. 0 is nothing. */
struct task_counts {
    int64_t tasks, per_node, cpus_per_task;
};

/* Turns the CPUs that a job has on each node into its tasks there. They are dealt evenly, as far as
 * the CPUs go. A job that gave no count has as many as fit. */
void deal_tasks(int64_t *counts, size_t node_count, struct task_counts asked);

/* How many nodes in a row, from number `first` on, have the same count. */
size_t layout_run(const struct layout *layout, size_t first);

void layout_print_nodes(struct text *to, const struct layout *layout);
