/* owners_jobs.h - unfinished jobs by their owner, so that listing one user's takes no look at
 * everybody's. An array stands for its elements. */

#pragma once

#include "model/state/state.h"

struct tree owners_jobs_new(void);
void owners_jobs_add(struct state *state, struct job *job);
void owners_jobs_remove(struct state *state, struct job *job);

/* The job with the lowest id above `id` that may be of one of those owners, or NULL. It goes by
 * hashes of their names, so the caller checks. */
const struct job *next_job_of(const struct state *state, char *const *owners, size_t count,
                              uint64_t id);

/* As in a job's owner_hash, which owners_jobs_add() sets. */
uint64_t hash_of_owner(const char *owner);
