/* reserved_room.h - the room that reservations and maintenance leave to a job for a span of time.
 * The scheduler asks this of now and of its forecast, and `apply` asks it again. */
#pragma once

#include "model/placement/room.h"
#include "model/reservations/reservation.h"

/* Whether anything here could bear on the job. Most often nothing can. */
bool has_closures(const struct state *state, const JobRecord *job);

/* The time for which a job that starts then would run: that walltime, where 0 is none, but at most
 * to the end of its reservation's window. It is empty if that window is not open then. */
struct span span_of(const struct state *state, const JobRecord *job, int64_t start_ms,
                    int64_t walltime_s);

/* These take from `room`, which is what is free at the span's start, what the job may not have. For
 * a span that starts NEVER, that is what it could not have however long it waited. */
void close_reservation(struct room *room, const struct state *state,
                       const struct reservation *reservation, const JobRecord *job,
                       struct span span);
void keep_to_own_reservation(struct room *room, const struct state *state, const JobRecord *job,
                             struct span span);
void close_room(struct room *room, const struct state *state, const JobRecord *job,
                struct span span); /* all that, and draining nodes */

/* When the last of the node's jobs must be over: 0 if it has none, and perhaps NEVER. */
int64_t node_free_by_ms(const struct node *node);

/* Whether the room has the fit's CPUs and the job's licences. It is left without them. */
bool take_fit(struct room *room, const JobRecord *job, const struct fit *fit);

/* For a job that has its nodes: the first reservation that it would run into, or NULL. */
const struct reservation *reservation_in_the_way(const struct state *state, const struct job *job,
                                                 struct span span);
