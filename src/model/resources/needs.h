/* needs.h - from the resources that a job asks for to the chunks and limits that it gets. */
#pragma once

#include "model/state/state.h"

#define DEFAULT_CHUNK_MEM_BYTES (1000 * MIB)

/* Works out afresh all that follows from the job's spec, with the defaults of `queue`, then those
 * of the job's first queue, then the server's. */
struct outcome needs_compile(const struct state *state, JobRecord *job, const struct queue *queue);

/* Whether counting the parts that there is room for cannot tell if the job fits. */
static inline bool needs_search(const Needs *needs)
{
    return needs->n_chunks > 1 || needs->unit == UNIT__NODE_OF_TASKS;
}

/* What the job takes where it is placed, or with no fit the least that it can take. */
struct resources needs_total(const Needs *needs, const struct fit *fit);
int64_t needs_ncpus(const Needs *needs, const struct fit *fit);

/* Counts the job among the users of the site's resources that it names, or with -1 no longer. */
void needs_count_uses(struct state *state, const Needs *needs, int64_t times);
