/* pending_queue.h - the queued jobs, as shapes in lanes. Each job's rank is fixed when it enters,
 * whatever its queue's job_order, so the passing of time never sorts anything. */
#pragma once

#include "model/state/state.h"

tree_order by_rank; /* for items whose first member is a struct rank */
tree_order shapes_by_kind;
tree_order lanes_by_party;

/* When the job counts as having joined the line. */
int64_t turn_ms_of(const JobRecord *job);

/* A queued job's rank in state.shortest. */
struct rank rank_by_length(const struct job *job);

void pending_queue_add(struct state *state, struct job *job);
void pending_queue_remove(struct state *state, struct job *job);

/* Call the first when a job_order has changed. Each ranks one slice of the jobs again. Until
 * state.next_to_rank is 0, some jobs have the old order and some the new. */
void pending_queue_reorder(struct state *state);
void pending_queue_rank_slice(struct state *state);
