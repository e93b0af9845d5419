/* array.h - a job array is queued as one job. Each start makes one of its elements a job of its
 * own. */
#pragma once

#include "model/state/job_id.h"

/* Reads "1-1000:2%50". */
struct outcome array_parse(JobRecord *job, const char *text);

/* Returns an owned record for a pending element, and counts it as live. The caller adds it to the
 * state, and calls job_wait() for the array. */
JobRecord *array_take_element(struct state *state, JobRecord *array, int64_t index);

/* Makes the next element a queued job of its own. */
struct job *array_make_element(struct state *state, struct job *array);

/* The array's element with the least id over `after`, among those that have records, or NULL. */
struct job *next_element(const struct state *state, uint64_t array, uint64_t after);

/* Deletes the pending elements in those ranges. */
void array_cancel(struct state *state, struct job *array, struct ranges ranges);
void array_cancel_all(struct state *state, struct job *array);

/* Call for every job event: an array counts the ends of its elements, and finishes with the last.
 * `next` is the event that follows at once, or NULL. */
void array_note_event(struct state *state, const struct job_event *job_event,
                      const struct job_event *next);

/* An owned record that stands for an element which has none: one that is pending, or that has ended
 * without a trace. NULL if there is no such element. */
JobRecord *element_stand_in(const struct state *state, uint64_t id);
