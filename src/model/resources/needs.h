/* needs.h - from the resources that a job asks for to the chunks and limits that it gets. */
#pragma once

#include "model/state/state.h"

#define DEFAULT_CHUNK_MEM_BYTES (1000 * MIB)

/* Works out afresh all that follows from job->asked, with the defaults of `queue`, then those of
 * the job's first queue, then the server's. */
struct outcome needs_compile(const struct state *state, JobRecord *job, const struct queue *queue);

/* What the job takes where it is placed, or with no fit the least that it can take. */
struct resources job_needs(const JobRecord *job, const struct fit *fit);
int64_t job_ncpus(const JobRecord *job, const struct fit *fit);

/* Counts the job among the users of the site's resources that it names, or with -1 no longer. */
void needs_count_uses(struct state *state, const JobRecord *job, int64_t times);
