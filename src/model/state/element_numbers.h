/* element_numbers.h - in Slurm an array's element has a job number of its own. Here those are the
 * numbers that follow the array's, in the order of the indices. */
#pragma once

#include "model/state/state.h"

/* Takes them for an array that has just got its id. */
void element_numbers_take(struct state *state, JobRecord *array);

/* Call when any job's record is destroyed. */
void element_numbers_forget(struct state *state, const JobRecord *job);

/* 0 if the array is not numbered. */
uint64_t element_number_of(const JobRecord *array, int64_t index);

/* The id of the element that has that number, or else the number itself. */
uint64_t id_with_number(const struct state *state, uint64_t number);

/* The job's number, or an element's own if it has one. */
uint64_t own_number(const JobRecord *job);
