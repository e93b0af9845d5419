/* namesakes.h - unfinished jobs by their owner and name, for the dependency "singleton". */
#pragma once

#include "model/state/state.h"

struct tree namesakes_new(void);
void namesakes_add(struct state *state, struct job *job);
void namesakes_remove(struct state *state, struct job *job);

/* The id of the latest that was submitted before the job, or 0. An array stands for its elements.
 */
uint64_t namesake_before(const struct state *state, const JobRecord *job);
