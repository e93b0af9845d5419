/* element_split.h - elements that get a record before they start, because they differ from the rest
 * of their array: by a hold, a change, or a dependency of their own.
 *
 * Such an element is apart until nothing keeps it waiting and the array's max_running gives it a
 * turn. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum {
    MAX_APART = 4096,
    AFTERCORR_WINDOW = 256, /* how many elements wait for their counterparts at a time */
};

/* As job_find() for a job that the caller may change, but it splits off a pending element. */
struct outcome job_find_to_change(struct state *state, const Caller *caller, const char *name,
                                  struct job **job);

/* Gives out the array's free turns: to that element, or with 0 to any. Then splits off what an
 * aftercorr needs. */
void array_tend(struct state *state, struct job *array, uint64_t element);

/* The array's next element for the present command to change, of those that have yet to start. */
struct job *next_unstarted_in_slice(struct state *state, uint64_t array);
