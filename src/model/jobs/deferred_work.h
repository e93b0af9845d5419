/* deferred_work.h - what a command leaves for later, because it concerns too many jobs for one
 * step.
 *
 * Each command changes at most a slice of SLICE_JOBS jobs. The rest is stored as deferred work,
 * which the Expire commands that follow do in order. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum {
    SLICE_JOBS = 512
};

/* A job with a large record takes longer to change, and counts as several. */
int weigh_for_slice(const JobRecord *job);

/* Call before each command. */
void slice_begin(struct state *state);

/* The array's next element for the present command to change, or NULL. */
struct job *next_element_in_slice(struct state *state, uint64_t array);

/* Call after a user's command has been performed. */
void defer_other_elements(struct state *state, const UserCommand *command);

/* For an array that has more elements to split off than the slice allows. */
void defer_splits(struct state *state, uint64_t array);

/* Settles the dependencies on the event's jobs, now or as deferred work, but never before those of
 * an earlier event. */
void tell_dependents(struct state *state, struct job_event job_event);

typedef struct outcome perform_fn(struct state *state, const UserCommand *command);

bool has_deferred_work(const struct state *state);
void do_deferred_work(struct state *state, perform_fn *perform);
