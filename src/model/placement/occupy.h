/* occupy.h - a job's hold on its nodes, as the state's counters and indexes have it. */
#pragma once

#include "model/placement/room.h"

/* The fit that the shares describe. Returns false if one names no node or chunk. */
bool fit_from_shares(const struct state *state, const Needs *needs, Share *const *shares,
                     size_t count, struct fit *fit);

/* Counts what the job holds there among what nodes and cluster have in use, or with -1 no longer.
 */
void count_as_used(struct state *state, const Needs *needs, const struct fit *fit,
                   enum holding what, int64_t times);

/* For job.c, when a job enters and leaves a state in which it holds resources. */
void occupy(struct state *state, struct job *job);
void vacate(struct state *state, struct job *job);
