/* line.h - the order in which queued jobs get their turn: by their queue's priority, then their
 * own, then by id. */
#pragma once

#include "model/state.h"

tree_order by_rank; /* for items whose first member is a struct rank */
tree_order shapes_by_kind;

struct rank job_rank(const struct job *job);

void line_enter(struct state *state, struct job *job);
void line_leave(struct state *state, struct job *job);

/* Call when the queue's priority has changed. */
void line_reorder(struct state *state, const struct queue *queue);
