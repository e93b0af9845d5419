/* deadline.h - a job that has a deadline ends unstarted once it could not be over by then. */
#pragma once

#include "model/reservations/window.h"
#include "model/state/outcome.h"
#include "model/state/state.h"

struct outcome check_deadline(const struct state *state, const JobRecord *job);

/* Indexes the deadline of a job that waits, or with -1 takes it out. */
void deadline_index(struct state *state, const JobRecord *job, int64_t times);
struct tree deadlines_new(void);

/* For a job that is starting: its walltime is at most the time that is left. */
void deadline_limit_walltime(struct state *state, JobRecord *job);

/* The same for the span that it has been given, and for this attempt alone. */
void cut_walltime(struct state *state, JobRecord *job, struct span span);

/* The first returns when the next job's time runs out, or NEVER. The second ends those whose has.
 */
int64_t deadline_due_ms(const struct state *state);
void deadlines_expire(struct state *state, int max_jobs);

bool has_missed_deadline(const JobRecord *job);
