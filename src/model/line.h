/* line.h - the queued jobs, as shapes in lanes. Each job's rank is fixed when it enters, whatever
 * its queue's job_order, so the passing of time never sorts anything. */
#pragma once

#include "model/state.h"

tree_order by_rank; /* for items whose first member is a struct rank */
tree_order shapes_by_kind;
tree_order lanes_by_party;

/* A job's rank in state.shortest. */
struct rank rank_by_length(const struct job *job);

void line_enter(struct state *state, struct job *job);
void line_leave(struct state *state, struct job *job);

/* Call when the queue's job_order has changed. It ranks each of the queue's jobs again. */
void line_reorder(struct state *state, const struct queue *queue);
